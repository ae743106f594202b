#!/usr/bin/env bash
# Any command on several machines. From the project's folder, with wuglab's environment active:
#   sbatch accelerate_configs/slurm.sh lm --config entitycs_wep --output_dir SHARED_FOLDER
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=32
set -euo pipefail
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
# The single quotes leave each machine's rank for that machine to fill in.
srun bash -c 'exec accelerate launch --machine_rank "$SLURM_NODEID" "$@"' wuglab \
  --config_file accelerate_configs/multi_machine.yaml --main_process_ip "$first" \
  --main_process_port "${PORT:-29500}" --num_machines "$SLURM_NNODES" \
  --num_processes "$((SLURM_NNODES * SLURM_GPUS_ON_NODE))" -m wuglab "$@"
