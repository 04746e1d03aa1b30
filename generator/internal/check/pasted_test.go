package check_test

import "testing"

func TestSlips(t *testing.T) {
	ginkgo := func(flags string) string {
		return "kubetest2: {deployer: noop, tester: ginkgo, testerFlags: {timeout: 1h, " + flags + "}}"
	}
	container := func(fields string) string { return "job: {spec: {containers: [{" + fields + "}]}}" }
	try(t, "", map[string]example{
		"closed quotes":       {node(`test-args: '--a="it''s" --b=\" --c=''"'''`), ""},
		"an open quote":       {node(`test-args: '--a="b --c="d e"'`), `?quotes: --test-args is split into words, and one " in it is never closed`},
		"open in a variable":  {container(`env: [{name: GINKGO_FLAGS, value: "--focus='a"}]`), "?quotes: GINKGO_FLAGS is split"},
		"open in make's word": {container(`args: [echo, 'TEST_ARGS=--a="b']`), "?quotes: TEST_ARGS is split"},
		"an apostrophe":       {container(`env: [{name: NOTE, value: "it's"}]`), ""},
		"slash after a URL":   {ginkgo("test-package-url: https://dl.example.com/"), "?pasted: --test-package-url has a slash at its edge"},
		"slash before a dir":  {ginkgo("test-package-dir: /ci/fast"), "?pasted: --test-package-dir has a slash"},
		"its own name":        {ginkgo("focus-regex: --focus-regex=a"), "?pasted: --focus-regex has its own name"},
		"a block's line end":  {ginkgo(`skip-regex: "a|b\n"`), "?pasted: --skip-regex has a line end"},
		"words in a block":    {ginkgo(`test-args: "--a\n--b\n"`), ""},
		"a continued line":    {ginkgo(`test-args: '--a \'`), "?pasted: --test-args has the backslash"},
		"a space":             {ginkgo("test-package-marker: 'latest.txt '"), "?pasted: --test-package-marker has a space"},
		"curly quotes":        {ginkgo("test-args: --a=“b”"), "?pasted: the value has the curly quote"},
		"in a variable":       {container(`env: [{name: A, value: "b\u200B"}]`), "?pasted: the value has the invisible character U+200B"},
		"in any field":        {`job: {annotations: {testgrid-tab-name: "a\u00A0b"}}`, "?pasted: the value has U+00A0"},
		"in a script":         {bash("make —jobs 2"), "?pasted: the value has the dash"},
		"in a comment":        {bash("# “fast”\nmake"), ""},
		"in a description":    {"job: {annotations: {description: “fast”}}", ""},
	})
}
