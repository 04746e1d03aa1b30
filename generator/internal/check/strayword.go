package check

import (
	"strconv"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const strayWord = "stray-word"

func checkStrayWords(s *subject) {
	for run, call := range s.calls() {
		// A program that a spec describes may take words after its flags.
		takesWords := !run.ByHand && call.Name.Text != "node" && call.Name.Text != "ginkgo"
		if call.Table == nil || takesWords {
			continue
		}
		for _, word := range call.Stray {
			problem := diag.Warning(word.Pos, strayWord, "%q is neither a flag of %s nor a flag's value", word.Text, call).
				Hintf("write each flag as --NAME=VALUE, in one word")
			if on, err := strconv.ParseBool(word.Text); err == nil && word.After != "" {
				problem = diag.Error(word.Pos, strayWord, "--%s is true by itself, and the %s after it is ignored", word.After, word.Text).
					Hintf("write --%s=%s", word.After, word.Text)
				problem.Warning = on
			}
			s.report(word.Node, problem)
		}
	}
}
