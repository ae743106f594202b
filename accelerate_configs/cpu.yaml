# One process on all cores.
compute_environment: LOCAL_MACHINE
num_machines: 1
dynamo_backend: "no"
mixed_precision: "no"
distributed_type: "NO"
num_processes: 1
use_cpu: true
