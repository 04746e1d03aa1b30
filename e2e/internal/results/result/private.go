package result

import (
	"maps"
	"regexp"
)

// hidden stands where a secret was.
const hidden = "(hidden)"

const secretWord = `(?:token|pass|passwd|password|secret|credentials?|key|authorization)`

var (
	privateName   = regexp.MustCompile(`(?i)token|password|header|address|provider-?ID|cluster-name|` + secretWord + `$`)
	pathOrAddress = regexp.MustCompile(`(^|")/|://|\d+\.\d+\.\d+\.\d+`)

	// The first group of each is kept, and what follows it is a secret.
	secrets = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(\b(?:bearer|basic) +)[^\s"']+`),
		regexp.MustCompile(`(://)[^\s/]+@`),
		regexp.MustCompile(`(?i)(` + secretWord + `["']?(?:=|: *)|(?:^|\s)--?[\w-]*` + secretWord + ` +)(?:"[^"]*"|'[^']*'|\S+)`),
	}
	switchValue = regexp.MustCompile(`[=:](?:true|false)\b`)
)

// WithoutSecrets hides what looks like a credential in a flag's value or a command, and keeps the rest.
func WithoutSecrets(text string) string {
	for _, secret := range secrets {
		text = secret.ReplaceAllStringFunc(text, func(found string) string {
			kept := secret.FindStringSubmatch(found)[1]
			// A feature gate may end in one of the words.
			if at := switchValue.FindStringIndex(found); at != nil && at[0] == len(kept)-1 {
				return found
			}
			if kept == "://" {
				return kept + hidden + "@"
			}
			return kept + hidden
		})
	}
	return text
}

// conceal takes out of a run what must not be in public artifacts. Every result passes through it, when written and when read.
func (r *Result) conceal() {
	for name, value := range r.Parameters {
		r.Parameters[name] = WithoutSecrets(value)
	}
	maps.DeleteFunc(r.Cluster.Settings, func(_ string, settings map[string]string) bool {
		maps.DeleteFunc(settings, isPrivate)
		return len(settings) == 0
	})
}

// isPrivate is true of a setting that may be a secret, or that tells of one place and so differs between like clusters.
func isPrivate(name, value string) bool {
	return privateName.MatchString(name) || pathOrAddress.MatchString(value) || WithoutSecrets(value) != value
}
