# Commits what the agent left. Prints a pack of all that is new, then answers with the head and two flags.
# Arguments: files that must never be committed. Variables: BRANCH, MESSAGE, SAVED (the head last saved), TARGET,
# and PEEK, which leaves the index and the refs alone because the agent is still at work.
set -e
stray=no withheld=no parents= head_tree= packing= tips=unknown newline='
'

if [ -n "$PEEK" ]; then
    [ ! -e .git/index ] || cp -p .git/index .git/checkpoint-index
    export GIT_INDEX_FILE="$PWD/.git/checkpoint-index"
    rm -f "$GIT_INDEX_FILE.lock"
else
    for lock in index HEAD "refs/heads/$BRANCH"; do
        [ ! -e ".git/$lock.lock" ] || rm -f ".git/$lock.lock"
    done
fi

lines() { [ -z "$1" ] || printf '%s\n' "$1"; }
# The paths of the changes that are `deleted`, or of those that are `written`.
paths() {
    set -f
    IFS=$newline
    for change in $changes; do
        case $1:$change in deleted:[!UD]"D "*) ;; deleted:* | written:[!UD]"D "* | written:?" "*) continue ;; esac
        printf '%s\n' "${change#???}"
    done
}
changes=$(git status --porcelain --untracked-files=all --no-renames)
case $changes$newline in
"$newline") ;;
*/"$newline"* | */\""$newline"*)
    # A folder here is a nested repository. Git adds its files, not a dangling link, once the index has an entry in it.
    placeholder="s|^\(.*/\)\(\"*\)\$|100644 $SAVED	\1.airside\2|p"
    while entries=$(git ls-files --others --exclude-standard | sed -n "$placeholder") && [ -n "$entries" ]; do
        lines "$entries" | git update-index --index-info
    done
    git add --all
    ;;
*)
    # `git add --all` would store again every file as new as the index, since it cannot touch the mirror's copy.
    case $changes in *"D "*) paths deleted | git update-index --force-remove --stdin ;; esac
    paths written | git update-index --add --remove --replace --stdin
    ;;
esac

read -r current <.git/HEAD
head=$SAVED
if ids=$(git rev-parse HEAD 'HEAD^{tree}' --branches --glob='refs/stas[h]' 2>/dev/null); then
    head=${ids%%"$newline"*} ids=${ids#*"$newline"}
    head_tree=${ids%%"$newline"*} tips=${ids#"$head_tree"}
fi
found=$head
if [ $# -gt 0 ]; then
    git rm -q -f --cached --ignore-unmatch -- "$@"
    if [ -n "$(git rev-list -1 --full-history "$head" "^$SAVED" "^$TARGET" -- "$@")" ]; then
        head=$SAVED head_tree= withheld=yes
    fi
fi
if [ -z "$changes" ] && [ $# = 0 ] && [ -n "$head_tree" ] && [ ! -e .gitmodules ]; then
    tree=$head_tree
else
    tree=$(git write-tree)
fi

if [ -e .git/MERGE_HEAD ]; then
    parents="-p $(git rev-parse MERGE_HEAD)"
fi
if [ "$current" != "ref: refs/heads/$BRANCH" ] && [ $withheld = no ]; then
    # The agent moved away from its branch: what it had committed there stays in the history.
    left=$(git rev-parse -q --verify "refs/heads/$BRANCH") || left=$SAVED
    if ! git merge-base --is-ancestor "$left" "$head"; then
        if merged=$(git merge-tree --write-tree "$left" "$(git commit-tree "$tree" -p "$head" -m left)"); then
            tree=$merged
            [ -n "$PEEK" ] || git read-tree -u --reset "$tree"
        fi
        parents="$parents -p $left"
    fi
fi
if [ -n "$parents" ] || [ "$tree" != "${head_tree:-$(git rev-parse "$head^{tree}")}" ]; then
    head=$(git commit-tree "$tree" -p "$head" $parents -m "$MESSAGE")
fi

if [ "$head" != "$SAVED" ]; then
    printf '%s\n' "$head" "^$SAVED" "^$TARGET" | git pack-objects -q --revs --stdout &
    packing=$!
fi

if [ -z "$PEEK" ]; then
    if [ "$head" != "$found" ] || [ -z "$head_tree" ] || [ "$current" != "ref: refs/heads/$BRANCH" ]; then
        git update-ref "refs/heads/$BRANCH" "$head"
    fi
    if [ -n "$parents" ] || [ "$current" != "ref: refs/heads/$BRANCH" ]; then
        git symbolic-ref HEAD "refs/heads/$BRANCH"
        rm -rf .git/MERGE_HEAD .git/MERGE_MSG .git/CHERRY_PICK_HEAD .git/rebase-merge .git/rebase-apply
    fi
    elsewhere=
    for tip in $tips; do
        [ "$tip" = "$TARGET" ] || [ "$tip $withheld" = "$found no" ] || elsewhere=yes
    done
    if [ -n "$elsewhere" ] && [ -n "$(git rev-list -1 --branches --glob='refs/stas[h]' "^$head" "^$TARGET")" ]; then
        stray=yes
    fi
    if [ -e .gitmodules ]; then
        unsent='git status --porcelain; git rev-list -1 HEAD --not --remotes --glob=refs/airside'
        [ -z "$(git submodule foreach -q --recursive "$unsent" || echo unknown)" ] || stray=yes
    fi
fi

[ -z "$packing" ] || wait "$packing"
echo "$head $stray $withheld" >&3
