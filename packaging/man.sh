#!/bin/sh
# man.sh NAME SECTION SUMMARY PAGE...
# Prints a man page made from pages of the manual. A terminal is too narrow for their tables, so
# each row becomes a paragraph under its first cell.
set -eu
name=$1 section=$2 summary=$3
shift 3

{
    printf '# NAME\n\n%s - %s\n' "$name" "$summary"
    LC_ALL=C awk '
        FNR == 1 { print ""; $0 = toupper($0) }
        /^```/ { fenced = !fenced }
        fenced || !/^\|/ { row = 0; print; next }
        { cells = split(substr($0, 3, length($0) - 4), cell, / ?\| ?/) }
        ++row == 1 { for (i = 1; i <= cells; i++) head[i] = cell[i] }
        row == 1 && head[1] ~ / of / { printf "*%s:*\n\n", head[1] }
        row > 2 {
            printf "%s\n:", cell[1]
            for (i = 2; i <= cells; i++)
                if (cell[i] != "" && head[i] != "default")
                    printf " %s%s.", cells == 2 || head[i] == "meaning" ? "" : head[i] ": ", cell[i]
            if (head[2] == "default" && cell[2] != "")
                printf " Default: %s.", cell[2]
            print "\n"
        }' "$@" | sed -E '/^!\[/d; s/\[([^]]+)\]\([a-z#][^)]*\)/\1/g'
    printf '\n%s\n' "# SEE ALSO" "siphon(1) has commands, installing, the console, state and security." \
        "siphon.yaml(5) has sources, destinations, drift, the service and the fleet."
} | lowdown -s -tman --out-no-smarty --parse-no-autolink -m "title=$name" -m "section=$section" \
    -m "date=$(date -u -d "@$SOURCE_DATE_EPOCH" +%F)" -m "source=Siphon $VERSION" |
    sed '/^\.TH/a .nh\n.ad l'
