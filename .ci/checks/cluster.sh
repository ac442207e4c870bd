#!/usr/bin/env bash
# A one-node Slurm cluster in the folder $1, which lives until stdin closes. Run it as root, under
# `unshare -n`.
set -euo pipefail
cd "$1"
ip link set lo up
# Slurm resolves no address on a machine that has only 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
mkdir state spool
head -c 128 /dev/urandom > munge.key
chmod 600 munge.key
cat > slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.2)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeAddr=127.0.0.2 CPUs=2
PartitionName=all Nodes=node Default=YES
END
export SLURM_CONF=$PWD/slurm.conf
trap 'kill $(jobs -p); wait' EXIT
munged --foreground --force --key-file=munge.key --socket="$PWD/munge.socket" --pid-file=munge.pid \
    --seed-file=munge.seed &> munge.log &
timeout 30 sh -c 'until [ -S munge.socket ]; do sleep 0.1; done'
slurmctld -D &> slurmctld.log &
slurmd -D -N node &> slurmd.log &
timeout 60 sh -c 'until sinfo --noheader --format=%T | grep -qx idle; do sleep 0.2; done'
echo ready
cat > /dev/null
