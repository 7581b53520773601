#!/bin/bash
# Runs inside the guest: adds the RDMA devices, then runs the command. Its own errors go to the console.
set -eu
job=/run/job
PATH=$(<$job/image)/bin:/usr/bin:/bin

ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ulimit -l unlimited -n 65536

# add_device NAME TYPE INTERFACE ADDRESS...
add_device() {
  local address
  ip link add "$3" mtu 4200 multicast on type dummy
  for address in "${@:4}"; do
    if [[ $address == *:* ]]; then ip addr add "$address" dev "$3" nodad; else ip addr add "$address" dev "$3"; fi
  done
  ip link set "$3" up
  rdma link add "$1" type "$2" netdev "$3"
}

ip link set lo up
add_device rxe0 rxe roce0 192.0.2.1/24 2001:db8::1/64
[ ! -e $job/siw.ko ] || add_device siw0 siw iwarp0 198.51.100.1/24 2001:db8:1::1/64
chmod 666 /dev/infiniband/*

port() { echo "/dev/$(basename "$(dirname "$(grep -lx "$1" /sys/class/virtio-ports/*/name)")")"; }
mapfile -d '' environment <$job/environment
mapfile -d '' command <$job/command
cd "$(<$job/folder)"

# Through pipes, since a port can be opened only once and /dev/stdout must work.
mkfifo /run/stdout /run/stderr
cat /run/stdout >"$(port stdout)" &
cat /run/stderr >"$(port stderr)" &
input() { if grep -qx stdin /sys/class/virtio-ports/*/name; then cat "$(port stdin)"; fi; }
status=0
touch $job/started
setsid env -i "${environment[@]}" "${command[@]}" < <(input) >/run/stdout 2>/run/stderr || status=$?

# What the command left running may hold the pipes open, so the wait for them is short.
for _ in {1..40}; do
  [ -n "$(jobs -rp)" ] || break
  sleep 0.05
done
echo $status >$job/status
