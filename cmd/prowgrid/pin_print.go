package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/english"
)

func printPinTable(w io.Writer, listing generator.PinListing) error {
	table := newTable(w)
	fmt.Fprintf(table, "PIN (JOBS)\t%s\n", strings.Join(listing.Releases, "\t"))
	var notes []string
	for _, name := range pinNames(listing) {
		cells := []string{name}
		left := ""
		var unused []string
		for _, release := range listing.Releases {
			i := slices.IndexFunc(listing.Pins, func(p generator.UsedPin) bool { return p.Name == name && p.Release == release })
			if i < 0 {
				cells = append(cells, "-")
				left = ""
				continue
			}
			pin := listing.Pins[i]
			cells = append(cells, fmt.Sprintf("%s (%d)", shortenAfter(left, pin.Image), len(pin.Jobs)))
			left = pin.Image
			if len(pin.Jobs) == 0 {
				unused = append(unused, release)
			}
			if pin.Reason != "" {
				notes = append(notes, fmt.Sprintf("Set by hand: %s on %s: %s", name, release, oneLine(pin.Reason)))
			}
		}
		if len(unused) > 0 {
			notes = append(notes, fmt.Sprintf("Unused: %s on %s", name, strings.Join(unused, ", ")))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	slices.Sort(notes)
	if len(notes) > 0 {
		fmt.Fprintf(table, "\n%s\n", strings.Join(notes, "\n"))
	}
	return table.Flush()
}

// shortenAfter drops from a long image the parts that it shares with the one to its left, so that five releases fit on a line.
func shortenAfter(left, image string) string {
	const longest = 24
	if image == left {
		return "same"
	}
	from, to := 0, len(image)
	for i := 0; len(image) > longest && i < len(image); i++ {
		if !strings.ContainsRune("-/:", rune(image[i])) {
			continue
		}
		if strings.HasPrefix(left, image[:i+1]) {
			from = i + 1
		} else if from > 0 && strings.HasSuffix(left, image[i:]) {
			to = min(to, i)
		}
	}
	switch {
	case from == 0:
		return image
	case to < len(image):
		return "..." + image[from:to] + "..."
	}
	return "..." + image[from:]
}

func printPinJobs(w io.Writer, listing generator.PinListing) {
	for _, pin := range listing.Pins {
		fmt.Fprintf(w, "%s on %s: %s\n", pin.Name, pin.Release, pin.Image)
		if len(pin.Jobs) == 0 {
			fmt.Fprintln(w, "  (unused)")
		}
		for _, job := range pin.Jobs {
			fmt.Fprintf(w, "  %s\n", job)
		}
	}
}

func printFloating(w io.Writer, listing generator.FloatingListing, eachJob bool) {
	var last generator.FloatingInput
	for i, input := range listing.Floating {
		if input.What != last.What || input.Reason != last.Reason {
			if i > 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "%s: %s\n", oneLine(input.What), oneLine(input.Reason))
		}
		last = input
		fmt.Fprintf(w, "  %s: %s\n", input.Release, english.Count(len(input.Jobs), "job"))
		if eachJob {
			fmt.Fprintf(w, "    %s\n", strings.Join(input.Jobs, "\n    "))
		}
	}
	if len(listing.Floating) == 0 {
		fmt.Fprintln(w, "No release's job names a branch, a tag or a download that can move.")
	}
	fmt.Fprintln(w, "\nNot looked into: the files that jobs clone, and Prow's own programs and defaults.")
	if !listing.Frozen {
		fmt.Fprintln(w, "frozenReleases is not set, so an edit to the spec or to a preset reaches every release.")
	}
}

func printPinReport(w io.Writer, report *generator.PinReport) error {
	table := newTable(w)
	fmt.Fprintln(table, "STATUS\tRELEASE\tPIN\tIMAGE")
	for _, pin := range report.Pins {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", pin.Status, pin.Release, pin.Name, pin.Image)
	}
	return table.Flush()
}

// printPinMoves writes Markdown that reads as well in a terminal as in a pull request.
func printPinMoves(w io.Writer, changes *generator.PinChanges) error {
	table := newTable(w)
	if len(changes.Moved) == 0 {
		fmt.Fprintf(table, "No pin of %s has a newer image.\n", changes.Release)
	} else {
		fmt.Fprintf(table, "| Pin on %s\t| Old\t| New\t| Jobs\t|\n| ---\t| ---\t| ---\t| ---\t|\n", changes.Release)
	}
	cell := func(text string) string { return strings.ReplaceAll(codeSpan(text), "|", `\|`) }
	for _, move := range changes.Moved {
		fmt.Fprintf(table, "| %s\t| %s\t| %s\t| %d\t|\n", cell(move.Name), cell(move.From), cell(move.To), move.Jobs)
		if move.ToFamily != "" {
			fmt.Fprintf(table, "| its source\t| %s\t| %s\t|\t|\n", cell(move.FromFamily), cell(move.ToFamily))
		}
	}
	if len(changes.Skipped) > 0 {
		fmt.Fprint(table, "\nLeft alone:\n\n")
	}
	for _, pin := range changes.Skipped {
		if pin.Reason == "" {
			fmt.Fprintf(table, "- %s has no source\n", codeSpan(pin.Name))
		} else {
			fmt.Fprintf(table, "- %s was set by hand: %s\n", codeSpan(pin.Name), codeSpan(pin.Reason))
		}
	}
	return table.Flush()
}

// codeSpan keeps text from being read as Markdown.
func codeSpan(text string) string {
	text = oneLine(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}
