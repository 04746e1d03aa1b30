package check_test

import "testing"

// The tests here are of jobs that cannot work, or that test nothing.

func TestFiltersThatLeaveNoTest(t *testing.T) {
	try(t, "", map[string]example{
		"empty choice": {node(`skip-regex: 'a||b'`), "2:15 ?no-tests: the skip a||b matches every test"},
		"the default skip": {node(`focus-regex: '\[Serial\]'`),
			"2:16 ?no-tests: every test that the job focuses on is also skipped, so no test runs; without"},
		"no default":     {node(`focus-regex: '\[Serial\]', skip-regex: ""`), ""},
		"a label":        {node(`label-filter: Serial`), "?no-tests:"},
		"an anchor":      {node(`focus-regex: ^Pods`), "?no-tests: the focus ^Pods matches no test"},
		"from the shell": {node(`focus-regex: Pods, skip-regex: {shell: "$(a)|"}`), ""},
		"after make":     {node(`focus-regex: 'Slow$x', skip-regex: Slow`), "?dollar:\n?no-tests:"},
		"in test-args":   {"kubetest2: {deployer: noop, tester: ginkgo, testerFlags: {timeout: 1h, focus-regex: A, test-args: --ginkgo.skip=A}}", "?no-tests:"},
		"of kubetest":    {args(`kubetest, --deployment=node, '--test_args=--nodes=1 --focus="A B" --skip="A|C"'`), "?no-tests:"},
		"in env":         {container(`env: [{name: FOCUS, value: A}, {name: SKIP, value: "B|"}]`), "?no-tests:"},
	})
}

func TestDollarsThatMakeDrops(t *testing.T) {
	try(t, "", map[string]example{
		"before a bar":     {node(`focus-regex: 'foo$|bar$'`), `2:16 ?dollar: this value passes through make, which takes "$|"`},
		"before a bracket": {node(`skip-regex: '(foo$)'`), "?dollar: this value passes through make"},
		"doubled":          {node(`focus-regex: 'foo$$|bar$'`), ""},
		"with no make":     {node(`focus-regex: 'foo$|bar$', build-binaries: true`), ""},
		"given to make":    {bash(`make test FOCUS='a$|b' DIR="$HOME"`), "?dollar: this value passes through make"},
	})
}

func TestBrokenContinuations(t *testing.T) {
	try(t, "", map[string]example{
		"lost":             {bash("make test \\\n  --a\n  --b=c"), "10:11 ?script: bash takes --b for a program"},
		"a comment inside": {bash("make test \\\n  # why\n  --b=c"), "?script: bash takes --b"},
		"a space after":    {bash("make test \\ \n  A=b"), "8:19 ?script: this backslash keeps a space"},
		"folded":           {args("bash, -c, 'make \\ --a'"), "?script: this backslash keeps a space"},
		"not one word":     {args("bash, -c, make, test"), "?script: bash -c runs only the word after it"},
		"arguments":        {args(`bash, -c, 'make "$@"', bash, test`), ""},
	})
}

func TestWrappers(t *testing.T) {
	const typo, found = " kubetest2 gce --down --gcp-zon=z", "flag-name: the gce deployer has no flag --gcp-zon"
	try(t, "", map[string]example{
		"timeout":          {bash("timeout -k 1m 2h" + typo), found},
		"sudo":             {bash("sudo -E -u root A=b nice -n 5" + typo), found},
		"in args":          {args("timeout, 2h, kubetest2, gce, --gcp-zon=z"), found},
		"ab":               {bash("prowgrid ab --a=--x --b=--y --" + typo), found},
		"may still work":   {bash("timeout 1h kubetest2 gce --gcp-zone=a --gcp-zone=b"), "?flag-repeated:"},
		"unknown":          {bash("retry 3" + typo), "8:9 ?unchecked: retry seems to run kubetest2"},
		"in another shell": {bash("sudo bash -c '" + typo + "'"), "?unchecked: bash seems"},
		"only printed":     {bash("echo" + typo + "\ncommand -v kubetest2 gce"), ""},
	})
}

func TestProgramNames(t *testing.T) {
	try(t, "", map[string]example{
		"deployer": {"kubetest2: {deployer: nopo}",
			`1:23 ?program-name: no deployer is known as "nopo", so its flags are not checked; did you mean "noop"?`},
		"tester":  {"kubetest2: {deployer: noop, tester: node-densty}", `?program-name: no tester is known as "node-densty"`},
		"by hand": {args("kubetest2, gcee, --up"), "?program-name:"},
		"a tester": {"kubetest2: {deployer: ginkgo}",
			`?program-name: no deployer is known as "ginkgo", so its flags are not checked; ginkgo is a tester`},
		"with no table": {"kubetest2: {deployer: gke, tester: exec}", ""},
		"a team's own":  {"kubetest2: {deployer: k3s, tester: smoke}", ""},
		"described":     {"kubetest2: {deployer: gcp}\n---\nflagTables: {deployers: {gcp: {flags: {a: int}}}}", ""},
	})
}

func TestOnlyWhatAScriptMakesIsExcused(t *testing.T) {
	const uses, found = "\ncat $GOPATH/src/k8s.io/test-infra/a", "?clone: the job uses k8s.io/test-infra"
	try(t, "", map[string]example{
		"another folder":   {bash("mkdir -p /tmp/out $ARTIFACTS/a" + uses), found},
		"only its parent":  {bash("mkdir -p $GOPATH/src/k8s.io" + uses), found},
		"copied out":       {bash("cp a $ARTIFACTS\ntar -xf a -C /usr\ngit describe" + uses), found},
		"another clone":    {bash("git clone https://example.test/a.git" + uses), found},
		"cloned there":     {bash("git clone https://example.test/a $GOPATH/src/k8s.io/test-infra" + uses), ""},
		"cloned beside":    {bash("cd ..\ngit clone https://example.test/test-infra.git" + uses), ""},
		"unpacked above":   {bash("tar -xf a -C /home/prow/go" + uses), ""},
		"nobody can tell":  {bash(`cp -r a "$DEST"` + uses), ""},
		"after a known cd": {bash("cd hack\nkubetest2 gce --repo-root=../../other"), "?clone: the job uses k8s.io/other"},
	})
}

func TestJobsWithNoCheckout(t *testing.T) {
	const bare = "\nrules: [{where: {kind: periodic}, job: {extra_refs: null, labels: {r: '{{.release}}'}}}]"
	try(t, "", map[string]example{
		"go test":        {args("go, test, ./...") + bare, "?clone: the job has no checkout, but go test needs one"},
		"make":           {bash("set -x\nmake test") + bare, "?clone: the job has no checkout, but make"},
		"a script":       {args("bash, hack/test.sh") + bare, "?clone: the job has no checkout, but hack/test.sh"},
		"a root":         {node("") + bare, "?clone: the job has no checkout, but --repo-root=."},
		"clones its own": {bash("git clone https://example.test/a .\nmake") + bare, ""},
		"in the image":   {container("workingDir: /src, args: [make]") + bare, ""},
		"needs none":     {args("go, run, example.test/a@v1") + bare, ""},
		"alike releases": {args("/test") + "\nrules: [{where: {kind: periodic}, job: {extra_refs: null}}]", "same-job: "},
	})
}

func TestCronLines(t *testing.T) {
	cron := func(line string) string { return "rules: [{where: {kind: periodic}, job: {cron: '" + line + "'}}]" }
	examples := map[string]example{"counted": {cron("* */6 * * *"),
		`?cron: "* */6 * * *" starts the job in every minute that its other fields allow: 1680 times`}}
	for _, slip := range []string{"* 3 * * *", "0 * */6 * * *", "*/5 */6 * * *", "0 * */2 * *", "*/90 * * * *", "0 */36 * * *"} {
		examples[slip] = example{cron(slip), "?cron:"}
	}
	for _, meant := range []string{"0 */6 * * *", "*/15 * * * *", "*/30 9-17 * * 1-5", "0 * * * 1-5", "0 0 31 2 *", "@daily"} {
		examples[meant] = example{cron(meant), ""}
	}
	try(t, "", examples)
}

func TestTheVMDeployerIsHeldToItsArchitecture(t *testing.T) {
	vm := func(flags string) string {
		return "kubetest2: {deployer: vm, flags: {cloud: gce, gcp-zone: z, build: true, image: a, image-project: p, " + flags + "}}"
	}
	try(t, "", map[string]example{
		"agrees":  {vm("arch: arm64, machine-type: t2a-standard-2"), ""},
		"clashes": {vm("arch: arm64, machine-type: e2-standard-2"), "arch: --machine-type=e2-standard-2 is for amd64"},
	})
}
