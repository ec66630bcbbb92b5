# shellcheck shell=bash
# relay.sh FUNCTION ARGUMENT...: passes a transfer's data from node to node. It lies in the transfer's
# folder, after some functions of upload.sh and those of blocks.sh. A node that has the data, or is getting
# it, makes an offer. That yields a ticket for each node that is to take it. A ticket is a secret, so it
# travels on stdin and stdout and is never a program's argument.
set -e
transfer=${0%/*}
greeting=sortie-data-follows

# offer WAY COUNT IP: ends the last offer, and prints so many tickets, each before a NUL.
offer() {
  withdraw
  rm -f "$transfer/idle"
  offer=$(mktemp -d "$transfer/offer.XXXXXX")
  # In a process group of its own, and with none of the connection's pipes, so that it outlasts the worker.
  set -m
  (exec </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- && guard) &
  set +m
  "offer_by_$1" "$2" "$3"
}

withdraw() {
  set_block authorized_keys ''
  rm -rf "$transfer"/offer.*
}

# Ends an offer that its worker has forgotten, or whose folder was removed.
guard() {
  trap '[[ ! -d $offer && -d $transfer ]] || withdraw' EXIT
  while [[ -d $offer ]] && ((SECONDS < 3600)); do sleep 1; done
}

# The key can do nothing but run `serve`. Every login shell reads a path of these characters alike.
offer_by_ssh() {
  local keys=$HOME/.ssh/authorized_keys key
  [[ -n ${SSH_CONNECTION:-} && $transfer =~ ^[[:alnum:]\ _./+@,=-]+$ && (! -e $keys || (-O $keys && -w $keys)) ]] || return
  type sed ssh-keygen >/dev/null
  ssh-keygen -q -t ed25519 -N '' -C sortie -f "$offer/key" </dev/null
  set_block authorized_keys "restrict,command=\"bash '$transfer/relay.sh' serve\" $(<"$offer/key.pub")" is_wanted
  key="${SSH_CONNECTION##* } $(id -un)"$'\n'$(<"$offer/key")$'\n'
  for ((i = 0; i < $1; i++)); do printf '%s\0' "$key"; done
}

# The run may have ended, and been cleaned up, since the offer began.
is_wanted() { [[ -d $offer && ! -e ${transfer%/*/*}/stopped/all ]]; }

offer_by_listener() {
  local port secret
  read -r -t 20 port < <(exec </dev/null 2>/dev/null 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- && listen "$2")
  for ((i = 0; i < $1; i++)); do
    secret=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    : >"$offer/secret-$secret"
    printf '%s\n%s\n\0' "$port" "$secret"
  done
}

# listen IP: prints a port, and runs `admit` for each connection to it while the offer lasts.
listen() {
  python3 -I -c '
import os, select, socket, subprocess, sys
ip, offer, *admit = sys.argv[1:]
server = socket.socket(socket.AF_INET6 if ":" in ip else socket.AF_INET)
server.bind((ip, 0))
server.listen(64)
print(server.getsockname()[1], flush=True)
while os.path.isdir(offer):
    if select.select([server], [], [], 0.5)[0]:
        with server.accept()[0] as peer:
            subprocess.Popen(admit, stdin=peer, stdout=peer)
' "$1" "$offer" "$BASH" "$0" admit "$offer" ||
    perl -MIO::Socket::INET -e '
($ip, $offer, @admit) = @ARGV;
$server = IO::Socket::INET->new(LocalAddr => $ip, Listen => 64, Timeout => 1) or die;
($|, $SIG{CHLD}) = (1, "IGNORE");
print $server->sockport, "\n";
while (-d $offer) {
  my $peer = $server->accept or next;
  next if fork // 1;
  $SIG{CHLD} = "DEFAULT";
  open STDIN, "<&", $peer and open STDOUT, ">&", $peer and exec @admit;
  exit 1;
}
' "$1" "$offer" "$BASH" "$0" admit "$offer"
}

# admit OFFER: serves whoever begins with a secret that has not been used.
admit() {
  local secret
  read -r -t 10 -n 33 secret
  [[ $secret =~ ^[0-9a-f]{32}$ && -e $1/secret-$secret ]] || return
  set -C
  : >"$1/used-$secret"
  serve
}

# Reads an offset, and prints the greeting and the data from there on, as it arrives.
serve() {
  local offset
  read -r -t 10 offset
  [[ $offset =~ ^[0-9]+$ ]] || return
  exec <"$transfer/data"
  echo "$greeting"
  # The other node may be ahead of this one.
  while is_arriving && (($(wc -c <"$transfer/data") < offset)); do sleep 0.1; done
  (($(wc -c <"$transfer/data") >= offset)) || return
  skip_blocks "$offset"
  while is_arriving; do cat && sleep 0.05 || return; done
  cat
}

is_arriving() { [[ ! -e $transfer/whole && ! -e $transfer/idle && -d $transfer ]] && ((SECONDS < 120)); }

# take WAY SIZE IP, with a ticket on stdin. Prints how many bytes were here before and after, and
# whether the other node answered. It returns in time, so that the worker sees how it goes.
take() {
  local before answer
  before=$(print_received "$transfer" "$2")
  answer=$(timeout 120 "$BASH" "$0" "take_by_$1" "$3" "$before" 2>/dev/null) || true
  # So that the nodes behind this one do not wait for more.
  : >"$transfer/idle"
  rm -f "$transfer/key"
  echo "$before $(print_received "$transfer" "$2") ${answer:-silent}"
}

# The host's key is not checked: an impostor learns nothing, and what it sends has the wrong hash.
# The algorithms are those that take the least time.
take_by_ssh() {
  local port user
  read -r port user
  cat >"$transfer/key"
  cd "$transfer"
  echo "$2" | SSH_AUTH_SOCK='' ssh -F /dev/null -T -i key -p "$port" -l "$user" \
    -o BatchMode=yes -o IdentitiesOnly=yes -o PreferredAuthentications=publickey -o ConnectTimeout=4 \
    -o ServerAliveInterval=5 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o GlobalKnownHostsFile=/dev/null \
    -o KexAlgorithms=curve25519-sha256,ecdh-sha2-nistp256 -c aes128-gcm@openssh.com,aes256-gcm@openssh.com,aes256-ctr \
    "$1" true | keep "$2"
}

take_by_listener() {
  local port secret
  read -r port
  read -r secret
  # Bash itself would wait for minutes at a firewall.
  # shellcheck disable=SC2016
  timeout 2 "$BASH" -c ': <"/dev/tcp/$0/$1"' "$1" "$port"
  exec 3<>"/dev/tcp/$1/$port"
  printf '%s\n' "$secret" "$2" >&3
  keep "$2" <&3
}

# keep OFFSET: writes what follows the greeting, before which a login script may have printed.
keep() {
  local line=''
  until [[ $line == *"$greeting" ]]; do read -r -t 20 line || return; done
  echo answered
  write_at "$transfer" "$1" plain
}

"$@"
