package check_test

import "testing"

func TestFlags(t *testing.T) {
	const soak = `
---
flagTables:
  deployers: {mine: {flags: {size: int}}}
  testers:
    node: {flags: {newer: bool}}
    soak: {flags: {hours: float, tag: array, seed: int, mode: string}, required: [hours], rules: [{unless: {mode: random}, ignores: [seed]}]}`
	try(t, "", map[string]example{
		"good":             {node(`focus-regex: '\[A\]|[a-z]+$', skip-regex: "", v: 2, parallelism: 0x8, test-args: '--a="b c" --d="e"'`), ""},
		"unknown programs": {"kubetest2: {deployer: x, flags: {a: [b, c]}, tester: y, testerFlags: {d: '('}}", ""},
		"misspelt": {node("paralellism: 8"),
			`2:3 flag-name: the node tester has no flag --paralellism; did you mean "parallelism"?`},
		"misspelt and needed": {node("gcp-zne: z") + "\nrules: [{kubetest2: {testerFlags: {gcp-zone: null}}}]", "flag-name:"},
		"the deployer's": {node("up: true"),
			"flag-name: the node tester has no flag --up; the noop deployer has it: move it to flags"},
		"not on ec2": {"kubetest2: {deployer: ec2, flags: {pre-test-cmd: a}}",
			"flag-name: the ec2 deployer has no flag --pre-test-cmd"},
		"bool":  {node("delete-instances: no"), `2:21 flag-value: --delete-instances cannot be "no"; write true or false`},
		"int":   {node("parallelism: 1.5"), "flag-value: --parallelism cannot"},
		"regex": {node("focus-regex: 'a(?!b)'"), "flag-value: --focus-regex cannot"},
		"choice": {"kubetest2: {deployer: noop, tester: watch-load, testerFlags: {scenario: by-lable}}",
			`flag-value: --scenario cannot be "by-lable"; did you mean "by-label"?`},
		"from the shell": {node("parallelism: {shell: $(nproc)}"), ""},
		"list":           {"kubetest2: {deployer: gce, flags: {env: [A=1, 'B=2,C=3'], pre-test-cmd: 'a,--b=c'}}", ""},
		"comma in a list": {"kubetest2: {deployer: gce, flags: {env: 'GATES=Swap=true,Dra=true'}}",
			"flag-value: the gce deployer splits each value of --env"},
		"comma in an item":  {"kubetest2: {deployer: gce, flags: {pre-test-cmd: [echo, 'a,b']}}", "flag-value: the gce deployer splits"},
		"comma in an array": {"kubetest2: {deployer: local, flags: {kubelet-flag: ['a=b,c', d=e]}}", ""},
		"repeated":          {node("images: [a, b, c]"), "flag-repeated: --images has several values"},
		"no mode": {"kubetest2: {deployer: noop, tester: node, testerFlags: {gcp-zone: z, timeout: 1h}}",
			"flag-required: the node tester needs one of --repo-root,"},
		"two modes": {node("use-built-binaries: true"),
			"2:3 flag-required: the node tester takes only one of --repo-root and --use-built-binaries"},
		"a mode that is off": {node("use-built-binaries: false"), ""},
		"no zone": {"kubetest2: {deployer: noop, tester: node, testerFlags: {repo-root: ., timeout: 1h}}",
			"flag-required: with --provider=gce, the node tester needs --gcp-zone"},
		"provider unknown":    {"kubetest2: {deployer: noop, tester: node, testerFlags: {repo-root: ., timeout: 1h, provider: {shell: $(cloud)}}}", ""},
		"label filter on EC2": {"kubetest2: {deployer: noop, tester: node, testerFlags: {repo-root: /aws, timeout: 1h, provider: ec2, label-filter: a, node-env: ''}}", "flag-unused: with --provider=ec2, --label-filter reaches nothing"},
		"another workload's": {"kubetest2: {deployer: noop, tester: node-density, testerFlags: {pods: 3}}",
			"flag-unused: with --workload=pause, --pods reaches nothing"},
		"quotes":       {node(`focus-regex: '"a"'`), "?quotes:"},
		"class":        {node(`skip-regex: '\[Slow\]|[Flaky]'`), "?regex-class: [Flaky] matches one character"},
		"real classes": {node(`focus-regex: '[[:alpha:]][a-zA-Z0-9_.-][^/]'`), ""},

		"a table adds": {node("newer: true") + soak, ""},
		"a new table":  {"kubetest2: {deployer: mine, flags: {up: true, size: 1}, tester: soak, testerFlags: {hours: 0.5, tag: [a, b]}, testerArgs: [x]}" + soak, ""},
		"a new table holds": {"kubetest2: {deployer: mine, flags: {sise: 1}, tester: soak, testerFlags: {seed: 1}}" + soak,
			"flag-name:\nflag-required: the soak tester needs --hours\nflag-unused: without --mode, --seed"},
		"a faulty table": {"\n---\nflagTables: {testers: {t: {flags: {a: itn}, required: [b], rules: [{needs: [a]}]}}}",
			"spec: unknown type of flag \"itn\"; did you mean \"int\"?\nspec: the table has no flag \"b\"\nspec: a rule needs"},
	})
}

func TestHandSetCommands(t *testing.T) {
	const good = "--repo-root=., --gcp-zone, z, --timeout=1h"
	try(t, "", map[string]example{
		"good":            {args("kubetest2, noop, -v, '2', --test, node, --, -v=3, " + good), ""},
		"another program": {args("make, test, --anything"), ""},
		"only installed":  {bash("go install example.test/kubetest2-gce@v1 --x\nwhich kubetest2 gce --x"), ""},
		"no --": {args("kubetest2, noop, --test=node, --gcp-zone=z, --repo-root=., --timeout=1h"),
			"flag-name: the noop deployer has no flag --gcp-zone; the node tester has it: put it after a bare --\nflag-name:\nflag-name:"},
		"no tester":      {args("kubetest2, noop, --, --a=b"), "flag-unused: there is no tester"},
		"no value":       {args("kubetest2-gce, --gcp-zone"), "flag-value: --gcp-zone has no value"},
		"one dash":       {args("kubetest2, gce, -down"), "flag-name: the gce deployer has no flag -down; start a flag with two dashes"},
		"unpaired quote": {args(`kubetest2, gce, '--num-nodes=3"'`), "flag-value:"},
		"stray true":     {args("kubetest2, gce, --down, 'true'"), "?stray-word: --down is true by itself"},
		"stray false":    {args("kubetest2, gce, --down, 'false'"), "stray-word: --down is true by itself"},
		"in a script": {bash("cd /x\nA=b exec kubetest2 gce \\\n  --num-nodes \"$N\" --gcp-zon=\"a b\""),
			"10:28 flag-name: the gce deployer has no flag --gcp-zon"},
		"in a template":  {bash("echo\nkubetest2 gce --x={{.release}}"), "9:9 flag-name:"},
		"hidden flags":   {bash(`kubetest2 noop --test=node -- "${FLAGS[@]}"`), ""},
		"lost backslash": {bash(`kubetest2 noop --test=ginkgo -- --timeout=1h --focus-regex=\[Serial\]`), "?regex-class:"},
		"open quote":     {bash("echo a\necho 'b"), "9:14 script: bash cannot read the script"},
	})
}

func TestScripts(t *testing.T) {
	setup := func(lines string) string { return "kubetest2:\n  deployer: noop\n  setup:\n  - " + lines }
	try(t, "", map[string]example{
		"a block over items": {setup("if true; then\n  - echo\n  - fi\n  - exec >log\n  - test -e x || exit 1\n  - '# done'"), ""},
		"a here-document":    {setup("|\n    cat <<E\n    it's\n    E"), ""},
		"open here-document": {setup("echo\n  - cat <<E"), "5:5 script: after this line"},
		"open quote":         {setup("echo\n  - |\n    echo\n    echo \"a"), "7:10 script:"},
		"open block":         {setup("if true; then"), "script:"},
		"backslash":          {setup(`echo \`), "script: after this line the script does not go on"},
		"or":                 {setup("true ||"), "script: after this line"},
		"and":                {setup("true &&"), ""},
		"exec":               {setup("exec make\n  - echo"), "4:5 script: after this line"},
		"shell value":        {node(`images: {shell: 'a "$(b "c d")'}`), "script: the value does not stay inside"},
		"breaks out":         {node(`images: {shell: 'a"; b "'}`), "script: the value does not stay inside"},
		"comments out":       {node(`images: {shell: 'a" #'}`), "script: the value does not stay inside"},
		"ends in backslash":  {node(`images: {shell: 'a\'}`), "script: the value does not stay inside"},
		"inner quotes":       {node(`images: {shell: "é$(b \"c d\")\n\\\""}`), ""},
		"empty shell value":  {node(`images: {shell: ""}`), ""},
	})
}

func TestDollars(t *testing.T) {
	try(t, "", map[string]example{
		"no reference": {node(`focus-regex: '^a$$|end$', build-binaries: true, test-args: 'costs $5, \$HOME'`), ""},
		"in a block": {node("images: $IMAGE/x, image-project: $(FOO)"),
			"?dollar: nothing expands $IMAGE\n?dollar: nothing expands $(FOO)"},
		"the program expands": {"kubetest2: {deployer: noop, flags: {pre-test-cmd: $ARTIFACTS/a}, tester: exec, testerArgs: [ls, $HOME]}", ""},
		"set for the shell":   {node("images: {shell: $AMI}, image-project: {shell: $JOB_NAME}") + "\nrules: [{kubetest2: {setup: [AMI=a]}}]", ""},
		"unset for the shell": {node("images: {shell: $AMY}") + "\nrules: [{kubetest2: {setup: [AMI=a]}}]",
			"?dollar: nothing but the image could set $AMY"},
		"the kubelet's":      {container("env: [{name: Z, value: a}, {name: B, value: $(Z)}], args: [$(B), $(ARTIFACTS), $$(C), $(date +%s)]"), ""},
		"unset":              {args("$(B)"), "?dollar: nothing sets B"},
		"perhaps a preset's": {args("$(B)") + "\nrules: [{job: {labels: {preset-b: 'true'}}}]", ""},
		"no shell":           {args("$PWD/a"), "?dollar: no shell reads these args, so $PWD"},
		"set too late": {container("env: [{name: B, value: $(Z)}, {name: Z, value: a}]"),
			"?dollar: no variable above this one is named Z"},
		"in env": {container("env: [{name: PATH, value: '$PATH:/a'}]"), "?dollar: no shell reads env"},
	})
}
