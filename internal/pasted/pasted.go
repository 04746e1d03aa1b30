// Package pasted finds what a browser, a chat or a word processor leaves in a value, and which no program reads as it was meant.
package pasted

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Slip says what a value has, and what to do about it.
type Slip struct{ Has, Hint string }

// In finds the first slip in a value that a program is to read. Prose is no such value.
func In(value string) (Slip, bool) {
	if slip, found := inCharacters(value); found {
		return slip, true
	}
	return inAddress(value)
}

func inCharacters(value string) (Slip, bool) {
	for i, r := range value {
		if r < utf8.RuneSelf {
			continue
		}
		_, width := utf8.DecodeRuneInString(value[i:])
		before, _ := utf8.DecodeLastRuneInString(value[:i])
		after, _ := utf8.DecodeRuneInString(value[i+width:])
		switch {
		case r == utf8.RuneError:
			return Slip{"a character that was lost in a change of encoding", "type it again"}, true
		case unicode.Is(unicode.Cf, r):
			return Slip{fmt.Sprintf("the invisible character %U", r), "remove it"}, true
		case unicode.IsSpace(r):
			return Slip{fmt.Sprintf("%U, which only looks like a space", r), "write a plain space, or none"}, true
		case r == '’' && unicode.IsLetter(before): // an apostrophe
		case strings.ContainsRune("“”„‘’", r):
			return Slip{fmt.Sprintf("the curly quote %c, which quotes nothing", r), "write a straight quote, or none"}, true
		case strings.ContainsRune("‐‑‒–—−", r) && (after == '-' || unicode.IsLetter(after) || unicode.IsDigit(after)):
			return Slip{fmt.Sprintf("the dash %c (%[1]U) in place of - or --", r), "write plain hyphens"}, true
		case r == '…':
			return Slip{"an ellipsis, as if it was cut short", "copy the whole value"}, true
		}
	}
	return Slip{}, false
}

var (
	markdownLink  = regexp.MustCompile(`\]\(https?://|(^|=)<https?://[^ ]*>$`)
	doubledScheme = regexp.MustCompile(`\b(https?|gs|s3)://(https?|gs|s3)://`)
	doubledSlash  = regexp.MustCompile(`(^|=)(https?|gs|s3)://[^ ?#:]*[^ ?#:/]//`)
)

func inAddress(value string) (Slip, bool) {
	switch {
	case !strings.Contains(value, "://"):
	case strings.ContainsAny(value, "]<") && markdownLink.MatchString(value):
		return Slip{"a link's markup", "write the address alone"}, true
	case strings.Count(value, "//") < 2:
	case doubledScheme.MatchString(value):
		return Slip{"an address that starts twice", "remove one scheme"}, true
	// git takes REPOSITORY//FOLDER, and so do tools that call it.
	case doubledSlash.MatchString(value) && !strings.Contains(value, "github.com"):
		return Slip{"an address with // in its path, which a bucket takes for another path", "remove one slash"}, true
	}
	return Slip{}, false
}

// InArgs refuses a program's arguments if one has a slip. The name of a file that exists has none, nor has the value of a prose flag.
func InArgs(args []string, proseFlags ...string) error {
	for i, arg := range args {
		slip, found := In(arg)
		if !found {
			continue
		}
		flag, value, joined := strings.Cut(arg, "=")
		if !joined || !strings.HasPrefix(flag, "-") {
			flag = args[max(i-1, 0)]
			value = arg
		}
		if !slices.Contains(proseFlags, flag) && !isOnDisk(value) {
			return fmt.Errorf("the argument %+q has %s; %s", arg, slip.Has, slip.Hint)
		}
	}
	return nil
}

// isOnDisk is also true of a path that is yet to be made, if its slip is in a folder that exists.
func isOnDisk(path string) bool {
	for {
		if _, err := os.Stat(path); err == nil {
			return true
		}
		cut := strings.LastIndexByte(path, os.PathSeparator)
		if _, slips := In(path[cut+1:]); cut <= 0 || slips || strings.Contains(path, "://") {
			return false
		}
		path = path[:cut]
	}
}
