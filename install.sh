#!/bin/sh
# Installs the folder that it is in: a built checkout, or an unpacked release archive.
set -eu

USAGE='Usage: sh install.sh [--uninstall] [--prefix DIR | --project DIR] [--destdir DIR]

  --prefix DIR   Use DIR/share/drover and DIR/bin, not ~/.local/share/drover and ~/.local/bin (or set PREFIX)
  --project DIR  Install into DIR/.drover, for agents that run in DIR only
  --destdir DIR  Stage the files under DIR for a package, and link no skills (or set DESTDIR)
  --uninstall    Remove what was installed there. The ledger and your settings stay'

PAYLOAD='.claude-plugin LICENSE bin config.schema.json herdr-plugin.toml install.sh skills'
COMMANDS='bin/drover skills/herdr-teamlead/teamlead.sh skills/herdr-dispatch/scripts/herd-dispatch
  skills/herdr-orchestration/scripts/herd-tower skills/god/scripts/herdr-agent-team'
# One line for each thing added: "file RELATIVE", "link RELATIVE PATH", "folder PATH" or "ignore FILE".
RECORD=.installed
IGNORE_MARK='# Added by Drover:'
NL='
'

die() { printf 'install.sh: %s\n' "$1" >&2; exit "${2:-1}"; }
say() { printf '%s\n' "$*"; }

absolute() {
  case $1 in
    *"$NL"*) die "A path cannot hold a line break" 2 ;;
    \~ | \~/*) say "$HOME${1#?}" ;;
    /*) say "${1%/}" ;;
    *) say "$PWD/${1%/}" ;;
  esac
}

recorded() { [ ! -f "$record" ] || sed -n "s/^$1 //p" "$record"; }
is_recorded() { grep -qsxF -- "$1" "$record"; }
# Called before the deed, so that an interrupted install can be repeated or removed.
remember() { is_recorded "$1" || say "$1" >>"$record"; }

missing_folders() {
  folder=$1
  while [ -n "$folder" ] && [ ! -d "$dest$folder" ]; do
    say "folder $folder"
    folder=${folder%/*}
  done
}

make_folder() {
  missing=$(missing_folders "$1")
  mkdir -p "$dest$1" || die "Cannot make the folder $dest$1"
  [ -z "$missing" ] || say "$missing" >>"$record"
}

points_at() {
  # shellcheck disable=SC3013
  [ -L "$dest$2" ] && { [ "$(readlink "$dest$2")" = "$home/$1" ] || [ "$dest$2" -ef "$dest$home/$1" ]; }
}

# Links a path of the installed folder into a folder. Fails where the name is somebody else's.
link() {
  path=$2/${1##*/}
  points_at "$1" "$path" && return
  # One of ours whose folder has been moved or deleted.
  case $(readlink "$dest$path" || true) in *drover/"$1") [ -e "$dest$path" ] || rm "$dest$path" ;; esac
  if [ -e "$dest$path" ] || [ -L "$dest$path" ]; then
    say "Kept $path, which this install did not make. To use Drover's, move it away and install again" >&2
    return 1
  fi
  remember "link $1 $path"
  ln -s "$home/$1" "$dest$path" || die "Cannot link $path"
}

link_all() {
  into=$1 linked=''
  shift
  make_folder "$into"
  for each; do
    if link "$each" "$into"; then linked="$linked ${each##*/}"; fi
  done
  [ -z "$linked" ] || say "Linked into $dest$into:$linked"
}

# An agent CLI is found by its program or its settings folder. It is never run.
agent() {
  command -v "$1" >/dev/null || [ -d "$2" ] || return 0
  if [ -n "$project" ]; then say "$project/$4/skills"; else absolute "$3/skills"; fi
}

skill_folders() {
  claude=${CLAUDE_CONFIG_DIR:-$HOME/.claude} grok=${GROK_HOME:-$HOME/.grok}
  opencode=${XDG_CONFIG_HOME:-$HOME/.config}/opencode
  agent claude "$claude" "$claude" .claude
  agent codex "${CODEX_HOME:-$HOME/.codex}" "$HOME/.agents" .agents
  agent gemini "$HOME/.gemini" "$HOME/.agents" .agents
  agent pi "$HOME/.pi" "$HOME/.agents" .agents
  agent cursor-agent "$HOME/.cursor" "$HOME/.cursor" .agents
  agent grok "$grok" "$grok" .grok
  agent copilot "${COPILOT_HOME:-$HOME/.copilot}" "$HOME/.agents" .agents
  agent opencode "$opencode" "$opencode" .agents
}

remove_file() {
  rm -f "$dest$home/$1"
  case $1 in */*) (cd "$dest$home" && rmdir -p "${1%/*}") 2>/dev/null || true ;; esac
}

# Every file is staged first and then renamed into place: a full disk leaves the old version whole, a running
# binary is not written to, and no path that a worker calls is ever missing.
copy_files() {
  trap 'rm -rf "$incoming"' EXIT
  trap 'exit 130' INT TERM HUP
  rm -rf "$incoming"
  say "$files" | while IFS= read -r file; do
    cmp -s "$file" "$dest$home/$file" && continue
    mkdir -p "$(dirname "$incoming/$file")"
    cp "$file" "$incoming/$file"
  done
  say "$files" | while IFS= read -r file; do
    remember "file $file"
    [ -f "$incoming/$file" ] || continue
    mkdir -p "$(dirname "$dest$home/$file")"
    mv -f "$incoming/$file" "$dest$home/$file"
  done
  recorded file | while IFS= read -r file; do
    [ -f "$file" ] || remove_file "$file"
  done
}

refuse_foreign_files() {
  say "$files" | while IFS= read -r file; do
    [ ! -e "$dest$home/$file" ] || is_recorded "file $file" ||
      die "$dest$home/$file was not installed by this script. Move it away, or choose another --prefix"
  done
}

# Removes the links whose targets are gone, or with "all", every one.
remove_links() {
  recorded link | while read -r target path; do
    [ "$1" = all ] || [ ! -e "$dest$home/$target" ] || continue
    if points_at "$target" "$path"; then rm "$dest$path"; fi
  done
}

# Keeps a project's checkout clean, without touching a tracked file.
ignore_in_git() {
  exclude=$(git -C "$project" rev-parse --path-format=absolute --git-path info/exclude 2>/dev/null) || return 0
  inner=$(git -C "$project" rev-parse --show-prefix | sed 's/[][*?\\]/\\&/g')
  make_folder "${exclude%/*}"
  stop_ignoring
  remember "ignore $exclude"
  [ -z "$(tail -c 1 "$exclude" 2>/dev/null)" ] || echo >>"$exclude"
  { say "- $home"; recorded link; } | while read -r _ path; do
    case $path in "$project"/*) printf '%s %s\n/%s\n' "$IGNORE_MARK" "$home" "$inner${path#"$project"/}" ;; esac
  done >>"$exclude"
}

stop_ignoring() {
  recorded ignore | while IFS= read -r exclude; do
    [ -f "$exclude" ] || continue
    MARK="$IGNORE_MARK $home" awk '$0 == ENVIRON["MARK"] { getline; next } 1' "$exclude" >"$exclude.new"
    mv "$exclude.new" "$exclude"
  done
}

link_skills() {
  folders=$(skill_folders | sort -u)
  [ -n "$folders" ] || { say "Found no agent CLI, so no skill is linked. Install one, then install again" >&2; return; }
  say "$folders" | while IFS= read -r skills; do link_all "$skills" skills/*; done
}

link_commands() {
  # shellcheck disable=SC2086
  link_all "$bin" $COMMANDS
  case :$PATH: in *:"$bin":*) ;; *) [ -n "$dest" ] || say "$bin is not on your PATH. Add it, to run drover by name" ;; esac
}

add() {
  cd "$source"
  probe=skills/herdr-teamlead/teamlead.sh
  [ -f "$probe" ] || die "$source holds no binaries. In a checkout, run make install"
  [ -n "$dest" ] || "./$probe" --version >/dev/null ||
    die "These binaries do not run on $(uname -sm). Take that platform's archive; on macOS, also run: xattr -cr '$source'"
  # shellcheck disable=SC2086
  files=$(find $PAYLOAD -type f ! -name 'draft-*' ! -name .DS_Store)
  is_in_place=false
  if [ "$(cd "$dest$home" 2>/dev/null && pwd -P)" = "$source" ]; then is_in_place=true; fi
  $is_in_place || refuse_foreign_files
  make_folder "$home"
  $is_in_place || copy_files
  remove_links stale
  say "Installed Drover $(sed -n 's/^version = "\(.*\)"/\1/p' herdr-plugin.toml) in $dest$home"
  [ -n "$project" ] || link_commands
  [ -z "$dest" ] || return 0
  link_skills
  [ -z "$project" ] || ignore_in_git
  command -v herdr >/dev/null || say "Drover needs Herdr, which is not on your PATH: https://herdr.dev" >&2
  say "
To be notified while no command runs, and for teams' messages: herdr plugin link '$home'
To begin, in a repository and in a Herdr pane:

  drover init
  drover run 'Add a --version flag'"
}

remove() {
  [ -f "$record" ] || { say "Drover is not installed in $dest$home"; return; }
  remove_links all
  stop_ignoring
  recorded file | while IFS= read -r file; do remove_file "$file"; done
  folders=$(recorded folder | LC_ALL=C sort -r)
  rm -rf "$incoming" "$record"
  say "$folders" | while IFS= read -r folder; do rmdir "$dest$folder" 2>/dev/null || true; done
  say "Removed Drover from $dest$home, and its links. The ledger and your settings are kept.
If you linked it as a Herdr plugin: herdr plugin unlink drover"
}

action=add prefix='' project='' dest=${DESTDIR:-}
while [ $# -gt 0 ]; do
  case $1 in
    --uninstall) action=remove ;;
    --prefix=* | --project=* | --destdir=*) flag=$1; shift; set -- "${flag%%=*}" "${flag#*=}" "$@"; continue ;;
    --prefix | --project | --destdir)
      case ${2:-} in '' | --*) die "$1 needs a folder" 2 ;; esac
      case $1 in --prefix) prefix=$2 ;; --project) project=$2 ;; *) dest=$2 ;; esac
      shift
      ;;
    -h | --help) say "$USAGE"; exit ;;
    *) die "Unknown argument \"$1\"$NL$USAGE" 2 ;;
  esac
  shift
done

source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
[ -z "$dest" ] || dest=$(absolute "$dest")
if [ -n "$project" ]; then
  [ -z "$prefix$dest" ] || die "--project goes with neither a prefix nor a staging folder" 2
  project=$(absolute "$project")
  [ -d "$project" ] || die "$project is not a folder" 2
  project=$(cd "$project" && pwd -P)
  home=$project/.drover
elif [ -z "$prefix$dest" ] && [ $action = remove ] && [ -f "$source/$RECORD" ]; then
  home=$source
elif [ -n "${prefix:=${PREFIX:-}}" ]; then
  prefix=$(absolute "$prefix")
  home=$prefix/share/drover bin=$prefix/bin
else
  home=$(absolute "${XDG_DATA_HOME:-$HOME/.local/share}")/drover bin=$HOME/.local/bin
fi
record=$dest$home/$RECORD incoming=$dest$home/.incoming
$action
