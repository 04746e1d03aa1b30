// Package kubelet carries text unchanged past the kubelet, which reads a job's command before bash does.
package kubelet

import "strings"

// Escape doubles each $ that the kubelet would act on, and leaves the rest readable.
func Escape(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	var out strings.Builder
	for i := range len(text) {
		out.WriteByte(text[i])
		if rest := text[i+1:]; text[i] == '$' && (strings.HasPrefix(rest, "$") || strings.HasPrefix(rest, "(") && !isCommand(rest)) {
			out.WriteByte('$')
		}
	}
	return out.String()
}

// isCommand is true of "(some command)", which names no variable, so that the kubelet passes it whole.
// It must close in this text: Prow joins all args into one env value, where a later ")" would close it.
func isCommand(text string) bool {
	inside, _, closed := strings.Cut(text[1:], ")")
	return closed && strings.Contains(inside, " ") && !strings.Contains(inside, "$")
}

// Expand applies the kubelet's rules: $$ is $, and $(NAME) is that variable if lookup knows it.
func Expand(text string, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexByte(rest, ')')
		if !strings.HasPrefix(rest, "(") || end < 0 {
			out.WriteByte('$')
			text = strings.TrimPrefix(rest, "$")
			continue
		}
		value, known := lookup(rest[1:end])
		if !known {
			value = "$" + rest[:end+1]
		}
		out.WriteString(value)
		text = rest[end+1:]
	}
}
