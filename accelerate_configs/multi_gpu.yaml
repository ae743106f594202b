# A process per GPU. For other than two, pass --num_processes to `accelerate launch`.
compute_environment: LOCAL_MACHINE
num_machines: 1
dynamo_backend: "no"
mixed_precision: "no"
distributed_type: MULTI_GPU
num_processes: 2
gpu_ids: all
