#!/usr/bin/env bash
# Installs Sortie. It changes no file that it did not make.
set -euo pipefail
export CDPATH=

usage() {
  cat <<'END'
usage: install.sh [--prefix DIR] [--ref REF] [SOURCE]

  SOURCE        sortie-VERSION.tar.gz as a file or a URL, that archive unpacked, or a git URL or
                repository, which is built with Maven. Default: the folder of this script.
  --prefix DIR  Makes DIR/bin/sortie, with the rest in DIR/lib/sortie. Default: ~/.local
  --ref REF     The branch, tag or commit of a git SOURCE.
END
}

refuse() {
  echo "install.sh: $1" >&2
  exit 2
}

needs() {
  command -v "$1" >/dev/null || refuse "$2 needs $1, which is not on the PATH."
}

unpack() {
  mkdir "$scratch/unpacked"
  tar -xzf "$1" -C "$scratch/unpacked" || refuse "$source is not a whole tar.gz archive."
  set -- "$scratch/unpacked"/*
  if [[ $# != 1 ]] || ! is_distribution "$1"; then
    refuse "$source is not Sortie's archive, which has one folder with bin/sortie in it."
  fi
  mv "$1" "$scratch/sortie"
}

build() {
  needs git "A git source"
  needs mvn "A git source"
  git clone --quiet -c advice.detachedHead=false -- "$source" "$scratch/clone" ||
    refuse "$source is no archive, and git cannot clone it."
  if [[ -n $ref ]]; then
    git -C "$scratch/clone" checkout --quiet "$ref" -- || refuse "$source has no branch, tag or commit $ref."
  fi
  [[ -f $scratch/clone/deploy/archive.xml ]] || refuse "$source is not Sortie's repository."
  echo "Building Sortie..." >&2
  (cd "$scratch/clone" && mvn --batch-mode --quiet -Dmaven.test.skip -Dclasses.skip package) >&2 </dev/null ||
    refuse "the build failed. It needs JDK 17 or newer, and Maven's repository."
  unpack "$scratch"/clone/deploy/target/sortie-*.tar.gz
}

is_distribution() {
  set -- "$1/bin/sortie" "$1"/lib/sortie-cli-*.jar
  [[ -f $1 && -f $2 ]]
}

# Whether nothing is there, or a link that an earlier installation made.
is_free() {
  [[ ! -e $1 && ! -L $1 ]] || [[ -L $1 && $(readlink "$1") == $2* ]]
}

prefix=${HOME:+$HOME/.local} ref='' source=''
while (($#)); do
  case $1 in
    --prefix=* | --ref=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --prefix | --ref)
      [[ -n ${2:-} ]] || refuse "$1 needs a value."
      if [[ $1 == --ref ]]; then ref=$2; else prefix=$2; fi
      shift
      ;;
    -h | --help) usage && exit ;;
    -*) refuse "there is no option $1. See install.sh --help." ;;
    *)
      [[ -z $source ]] || refuse "give one source, not $source and $1."
      source=$1
      ;;
  esac
  shift
done
if [[ -z $source ]]; then
  [[ -f $0 ]] || refuse "name an archive or a git URL."
  source=$(cd "$(dirname "$0")" && pwd)
fi
[[ -n $prefix ]] || refuse "HOME is not set, so give --prefix."
[[ $prefix != \~/* ]] || prefix=$HOME${prefix:1}
[[ $prefix == /* ]] || prefix=$PWD/$prefix
[[ $prefix != *:* ]] || refuse "Java cannot run from a path with a colon, as $prefix has."

home=$prefix/lib/sortie
command=$prefix/bin/sortie
completion=$prefix/share/bash-completion/completions/sortie
if ! is_free "$command" ../lib/sortie/current/; then
  refuse "$command is there already, and this script did not make it. Move it, or give another --prefix."
fi
is_free "$home/current" sortie- || refuse "$home/current is there already. Move it, or give another --prefix."
if ! mkdir -p "$home" "$prefix/bin" || ! scratch=$(mktemp -d "$home/.installing.XXXXXX"); then
  refuse "cannot write to $prefix. Give another --prefix."
fi
unfinished=''
trap 'rm -rf "$scratch" ${unfinished:+"$unfinished"}; rmdir "$home" 2>/dev/null || true' EXIT

if [[ -n $ref ]]; then
  build
elif [[ -f $source ]]; then
  unpack "$source"
elif is_distribution "$source"; then
  [[ $(cd "$home" && pwd -P)/ != "$(cd "$source" && pwd -P)"/* ]] || refuse "the prefix lies within $source. Give another."
  mkdir "$scratch/sortie"
  tar -cf - -C "$source" . | tar -xf - -C "$scratch/sortie"
elif [[ $source == http*://*.tar.gz ]]; then
  needs curl "A URL"
  curl --fail --location --silent --show-error --output "$scratch/download" "$source" || refuse "cannot download $source."
  unpack "$scratch/download"
elif [[ $source == *.tar.gz ]]; then
  refuse "there is no file $source."
else
  build
fi

# Each installation has a new folder: a command may be running from the last, or its examples be edited.
version=$(basename "$scratch"/sortie/lib/sortie-cli-*.jar .jar)
name=sortie-${version#sortie-cli-} count=1
while [[ -e $home/$name ]]; do
  name=sortie-${version#sortie-cli-}+$((++count))
done
unfinished=$home/$name
mv "$scratch/sortie" "$home/$name"
"$home/$name/bin/sortie" --archive-classes
installed=$("$home/$name/bin/sortie" --version) || refuse "what $source holds does not start."
unfinished=''

earlier=$(readlink "$home/current" || true)
ln -sfn "$name" "$home/current"
ln -sfn ../lib/sortie/current/bin/sortie "$command"
if is_free "$completion" ../../../lib/sortie/current/ && mkdir -p "${completion%/*}"; then
  ln -sfn ../../../lib/sortie/current/share/completions/sortie.bash "$completion"
fi

echo "Installed $installed as $command."
[[ -z $earlier || $earlier == "$name" ]] || echo "The one before it is still in $home/$earlier, for you to remove."
[[ :$PATH: == *":$prefix/bin:"* ]] || printf 'Put it on your PATH: export PATH=%q:%s\n' "$prefix/bin" "\"\$PATH\""
printf 'Try it: sortie run %q\n' "$home/current/examples/quickstart/job.yaml"
