# Two machines with a GPU each. On every one, add --machine_rank and --main_process_ip to `accelerate launch`.
# --num_machines and --num_processes, which counts all of them, give other sizes.
compute_environment: LOCAL_MACHINE
dynamo_backend: "no"
mixed_precision: "no"
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 2
machine_rank: 0
main_process_ip: 127.0.0.1
main_process_port: 29500
rdzv_backend: static
same_network: true
gpu_ids: all
