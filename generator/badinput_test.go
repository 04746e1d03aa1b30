package generator_test

import (
	"fmt"
	"strings"
	"testing"
)

const baseGrid = oneGrid + "    use: base\n"

func TestBadInput(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, spec string
		want       []string
	}{
		{"misspelt key", baseGrid + "    evry: 8h", []string{`matrix/grid.yaml:6:5: unknown key "evry"`, "6 |     evry: 8h", `did you mean "every"?`}},
		{"misspelt field of Prow's", baseGrid + "    job: {decoration_config: {timout: 1h}}", []string{"grid.yaml:6:31:", `did you mean "timeout"?`}},
		{"field of another kind", baseGrid + "    job: {optional: true}", []string{"grid.yaml:6:11: a periodic has no field optional"}},
		{"repeated key", baseGrid + "    use: base", []string{`grid.yaml:6:5: the key "use" is repeated`, "see matrix/grid.yaml:5:5"}},
		{"grid in two files", baseGrid + "-- matrix/more.yml --\ngrids: {g: {}}", []string{`more.yml:1:9: the grid "g" is defined twice`}},
		{"setting in two files", "dashboardGroup: one\n" + baseGrid + "-- matrix/more.yaml --\ndashboardGroup: two", []string{`set to both "one" and "two"`}},
		{"tab", baseGrid + "    vars:\n\ta: b", []string{"grid.yaml:7:1: the line is indented with a tab"}},
		{"unquoted template", baseGrid + "    job: {cluster: {{.os}}}", []string{"grid.yaml:6:", "needs quotes"}},
		{"conflict markers", baseGrid + "<<<<<<< HEAD\na: b\n=======\n>>>>>>> x", []string{"grid.yaml:6:1: the file holds git's conflict markers"}},
		{"Latin-1", baseGrid + "# caf\xe9", []string{"grid.yaml:6:6: the byte 0xE9 is not UTF-8"}},
		{"two documents", baseGrid + "---\npolicy: kubernetes", []string{"grid.yaml:7:1: a second YAML document"}},
		{"tag", baseGrid + "    vars: {a: !Flaky }", []string{"YAML reads !Flaky as a tag"}},
		{"newer spec", "apiVersion: prowgrid/v2\nnew: key", []string{`matrix/grid.yaml:1:13: apiVersion is "prowgrid/v2"`, "1 error"}},
		{"newer pins", baseGrid + "-- matrix/pins/master.yaml --\napiVersion: prowgrid/v2", []string{`pins/master.yaml:1:13: apiVersion is "prowgrid/v2"`}},
		{"newer lock", baseGrid + "-- matrix/grid.lock --\napiVersion prowgrid/v2\nnew line", []string{`grid.lock:1:1: apiVersion is "prowgrid/v2"`, "1 error"}},
		{"misspelt value", baseGrid + "    rules: [{where: {os: coss}}]", []string{`unknown os "coss"`, `did you mean "cos"?`, "1 error"}},
		{"misspelt axis in a template", "templates: {t: {rules: [{where: {oss: cos}}]}}\n" + oneGrid + "    use: [base, t]", []string{`grid.yaml:1:34: unknown axis "oss"`, "1 error"}},
		{"misspelt template", oneGrid + "    use: bose", []string{`unknown template "bose"`, `did you mean "base"?`, "1 error"}},
		{"cycle", "templates: {a: {use: b}, b: {use: a}}\n" + oneGrid + "    use: a", []string{"cycle: a -> b -> a"}},
		{"selector that matches nothing", baseGrid + "    rules: [{where: {kind: presubmit}}]", []string{"grid.yaml:6:21: no cell of the grid g has kind presubmit"}},
		{"require that is excluded", baseGrid + "    exclude: [{where: {os: cos}, reason: r}]\n    require: [{os: cos}]", []string{"grid.yaml:7:15: os cos is required"}},
		{"exclusion with no reason", baseGrid + "    exclude: [{where: {os: cos}}]", []string{"needs where and reason"}},
		{"axis values that disagree", "axes:\n  os: {cos: {job: {cluster: a}}}\n  arch: {arm: {job: {cluster: b}}}\ngrids: {g: {use: base, periodic: {every: 1h}}}",
			[]string{"grid.yaml:3:31: os cos and arch arm set job.cluster differently", "see matrix/grid.yaml:2:29"}},
		{"missing var", baseGrid + "    vars: {zone: z}\n    job: {cluster: '{{.zome}}'}", []string{"grid.yaml:7:20: {{.zome}} is not set", `did you mean "zone"?`}},
		{"var that reads itself", baseGrid + "    vars: {a: '{{.b}}', b: '{{.a}}'}\n    job: {cluster: '{{.a}}'}", []string{"defined in terms of itself"}},
		{"format that does not fit", baseGrid + `    job: {cluster: '{{printf "%02d" .os}}'}`, []string{`grid.yaml:6:20: the format "%02d" does not fit`}},
		{"missing var that is worked out", baseGrid + "    job: {cluster: '{{index . .os}}'}", []string{"grid.yaml:6:20: {{.cos}} is not set"}},
		{"misspelt key in a deletion", baseGrid + "    job: {spec: {containers: [{env: [{nme: A, $patch: delete}]}]}}", []string{`grid.yaml:6:39: unknown key "nme"`}},
		{"period of a presubmit", baseGrid + "    presubmit: {repo: o/r, every: 4h}", []string{"grid.yaml:6:35: a presubmit starts on a change"}},
		{"address for a repository", baseGrid + "    presubmit: {repo: 'https://github.com/o/r'}", []string{"grid.yaml:6:23:", "is not a repository"}},
		{"interval of no length", baseGrid + "    job: {interval: 0h}", []string{`grid.yaml:6:21: interval cannot be "0h"`}},
		{"cron that is only a zone", baseGrid + "    job: {cron: TZ=UTC}", []string{`grid.yaml:6:17: cron cannot be "TZ=UTC"`}},
		{"budget below zero", baseGrid + "budgets: [{runsPerWeek: -1}]", []string{"grid.yaml:6:25: a budget cannot be below zero"}},
		{"list for a text", baseGrid + "    vars: {l: [a, b]}\n    job: {cluster: 'x-{{ .l }}'}", []string{"grid.yaml:7:20: {{.l}} is a list", "see matrix/grid.yaml:6:15"}},
		{"named container beside the unnamed", baseGrid + "    job: {spec: {containers: [{name: test, image: i}]}}", []string{"grid.yaml:6:38:", "leave name out"}},
		{"number too large", baseGrid + "    job: {spec: {priority: 99999999999}}", []string{"grid.yaml:6:28:", "a number that the field can hold"}},
		{"Prow's own template", baseGrid + "    job: {reporter_config: {slack: {report_template: '{{.Status.State}}'}}}", []string{"grid.yaml:6:54:", "leave braces for Prow"}},
		{"no-break space after a colon", "policy:\u00A0kubernetes\n" + baseGrid, []string{"grid.yaml:1:8: a no-break space follows the colon"}},
		{"code fence", "```yaml\n" + baseGrid + "```", []string{"grid.yaml:1:1: the file holds a Markdown code fence"}},
		{"missing pin", baseGrid + "    job: {cluster: '{{pin .os \"arm\"}}'}", []string{`release master has no pin "cos/arm"`, "add it to matrix/pins/master.yaml"}},
		{"pin that moves on a release", "axes: {os: [cos], release: [1.37]}\ngrids: {g: {use: base, periodic: {every: 1h}}}\n-- matrix/pins/1.37.yaml --\npins: {cos: {image: cos-129-lts}}",
			[]string{"1.37.yaml:1:21: the pin cos can move: it is an image family"}},
		{"timeout with no unit", baseGrid + "    job: {decoration_config: {timeout: 15}}", []string{`timeout cannot be "15"`, "with its unit"}},
		{"period with no unit", "axes: {os: [cos]}\ngrids: {g: {use: base, periodic: {every: 8}}}", []string{`every cannot be "8"`}},
		{"args beside kubetest2", baseGrid + "    job: {spec: {containers: [{args: [a]}]}}\n    kubetest2: {deployer: noop}", []string{"grid.yaml:6:32: args is set by hand"}},
		{"reserved env", baseGrid + "    job: {spec: {containers: [{env: [{name: JOB_NAME, value: x}]}]}}", []string{"grid.yaml:6:45: Prow refuses the job: env JOB_NAME is reserved [prow]"}},
		{"cron beside interval", baseGrid + "    job: {cron: 0 1 * * *, interval: 4h}", []string{"grid.yaml:6:38: Prow refuses", "mutually exclusive"}},
		{"rerun_command alone", "axes: {os: [cos]}\ngrids: {g: {use: base, presubmit: {repo: o/r,\n  job: {rerun_command: /test x}}}}", []string{"grid.yaml:3:24:"}},
		{"env that a preset sets", "presets: [{labels: {preset-a: true}, env: [{name: A, value: a}]}]\n" + baseGrid +
			"    job: {labels: {preset-a: true}, spec: {containers: [{env: [{name: A, value: b}]}]}}", []string{"grid.yaml:7:71:", "env var duplicated in pod spec: A"}},
		{"queue that the named configuration lacks", "prowConfig: prow.yaml\n" + baseGrid + "    job: {decorate: false, job_queue_name: q}\n-- prow.yaml --\npod_namespace: pods",
			[]string{"grid.yaml:7:44: Prow refuses the job: invalid job queue name q"}},
		{"name that lacks an axis", "axes: {os: [cos], arch: [amd, arm]}\ngrids: {g: {use: base, periodic: {every: 1h}}}",
			[]string{"templates/base.yaml:2:9: two periodics are named ci-g-cos: g os=cos arch=amd, and g os=cos arch=arm"}},
		{"tabs that TestGrid cannot tell apart", "axes: {os: [a-1-30, a-13-0]}\ngrids: {g: {use: base, dashboards: [team], periodic: {every: 1h}, job: {annotations: {testgrid-tab-name: '{{.os}}'}}}}",
			[]string{"the tabs a-1-30 (g os=a-1-30) and a-13-0 (g os=a-13-0) have one name [testgrid]"}},
		{"address that TestGrid refuses", baseGrid + "    dashboards: [team]\n    job: {annotations: {testgrid-alert-email: nobody}}", []string{"grid.yaml:7:47: TestGrid refuses", "bad emails"}},
		{"over budget", "budgets: [{where: {os: cos}, runsPerWeek: 6, jobHoursPerWeek: 13, jobsAtOnce: 0}]\n" + baseGrid,
			[]string{"7 runs a week, over the budget of 6", "14 job-hours a week", "1 jobs at once", "the grid g: 7 runs a week", "ci-g-cos (7 runs, 14 job-hours)"}},
		{"a person's file in the way", baseGrid + "-- jobs/prow/prowgrid-g.yaml --\nperiodics: []", []string{"jobs/prow/prowgrid-g.yaml exists, and lacks prowgrid's header"}},
		{"repeated base name", baseGrid + "-- jobs/prow/other/prowgrid-g.yaml --\nperiodics: []", []string{"Prow refuses a repeated one"}},
		{"other YAML among the jobs", baseGrid + "-- jobs/prow/image-config.yaml --\nimages: {}", []string{"jobs/prow/image-config.yaml:1:1: Prow reads every YAML file"}},
		{"spec inside the jobs", "output: {prow: .}\n" + baseGrid, []string{"matrix is inside the folder for jobs"}},
		{"faults of every stage at once", baseGrid + "    dashbords: [team]\n    job: {max_concurrency: -1}\n  h: {use: base, periodic: {every: 1h}, job: {cluster: '{{.none}}'}}",
			[]string{`unknown key "dashbords"`, "max_concurrency: -1", "{{.none}} is not set", "3 errors"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newFixture(t, c.spec).refuses(c.want...)
		})
	}
}

func TestWhatWouldGoMissingIsWarnedOf(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		baseGrid + "    exclude: [{where: {os: cos}, reason: r}]":    "grid.yaml:3:3: warning: the grid g gives no jobs",
		baseGrid + "-- matrix/team/more.yaml --\ngrids: {}":          "warning: files in matrix/team are not read",
		baseGrid + "    dashboards: [node-gce]\ndashboardGroup: nod": "grid.yaml:7:17: warning: no dashboard is named nod-SOMETHING",
	} {
		var said strings.Builder
		if newFixture(t, spec).generate().Warnings.Print(&said); !strings.Contains(said.String(), want) {
			t.Errorf("generate does not say %q:\n%s", want, &said)
		}
	}
}

func TestOneFaultInATemplateIsReportedOnce(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{"cluster: '{{.none}}'": "is not set", "max_concurrency: -1": "Prow refuses"} {
		f := newFixture(t, fmt.Sprintf("axes: {os: [%s]}\ngrids: {g: {use: base, periodic: {every: 24h}}}", numbered("o", 100)))
		f.edit("templates/base.yaml", "decorate: true", fault)
		f.refuses("templates/base.yaml:3:", want, "in 100 jobs, such as ci-g-o0\n", "\n1 error")
	}
}

func TestClashesAreFoundAcrossProwsBatches(t *testing.T) {
	t.Parallel()
	newFixture(t, fmt.Sprintf("axes: {os: [%s]}\ngrids: {g: {use: base, presubmit: {repo: o/r}, rules: [{where: {os: o299}, job: {context: pull-g-o0}}]}}", numbered("o", 300))).
		refuses(`pull-g-o0 and pull-g-o299 report to the same GitHub context "pull-g-o0"`)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	aliases, doubling, wide := "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n", "v0: 0123456789", "axes:\n"
	for i := 1; i < 30; i++ {
		aliases += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
		doubling += fmt.Sprintf(", v%d: '{{.v%d}}{{.v%d}}'", i, i-1, i-1)
		wide += fmt.Sprintf("  a%d: [%s]\n", i, numbered("v", 30))
	}
	big := baseGrid + "    vars: {" + doubling + "}\n"
	for name, c := range map[string]struct{ spec, want string }{
		"file size":          {baseGrid + "#" + strings.Repeat("x", 16<<20), "larger than the limit of 16 MiB"},
		"nesting":            {"x-a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested deeper than the limit of 64"},
		"very deep nesting":  {"x-a: " + strings.Repeat("[", 100_000), "nested deeper than the limit of 64"},
		"alias expansion":    {aliases, "more than the limit of 1000000 values"},
		"cells":              {wide + "grids: {g: {periodic: {every: 1h}}}", "the limit is 100000 jobs"},
		"pairs":              {wide + "grids: {g: {cover: pairwise, periodic: {every: 1h}}}", "and the limit is 200000"},
		"template output":    {big + "    job: {cluster: '{{.v29}}'}", "more than the limit of 128 KiB"},
		"function output":    {baseGrid + `    job: {cluster: '{{$x := printf "%999999d" 1}}'}`, "more than the limit of 128 KiB"},
		"job size":           {big + "    job: {tags: [" + strings.Repeat("'{{.v13}}', ", 20) + "]}", "larger than the limit of 1 MiB"},
		"endless range":      {baseGrid + "    job: {cluster: '{{range 99999999999}}{{end}}'}", "range takes a var"},
		"recursive template": {baseGrid + `    job: {cluster: '{{define "a"}}{{template "a"}}{{end}}{{template "a"}}'}`, "cannot call a template"},
		"all jobs together":  {strings.Replace(big, "[cos]", "["+numbered("o", 400)+"]", 1) + "    job: {tags: [" + strings.Repeat("'{{.v13}}', ", 10) + "]}", "larger than the limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newFixture(t, c.spec).refuses(c.want)
		})
	}
}
