# Two processes that share the cores. On a machine with a GPU, add --use_cpu to the command.
compute_environment: LOCAL_MACHINE
num_machines: 1
dynamo_backend: "no"
mixed_precision: "no"
distributed_type: MULTI_GPU  # Selects the torchrun launcher, which needs no GPU. MULTI_CPU needs MPI.
num_processes: 2
main_process_ip: 127.0.0.1
main_process_port: 29617
