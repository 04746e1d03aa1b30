package generator_test

import (
	"fmt"
	"strings"
	"testing"
)

// taggedWith is a spec whose one job has the vars, and a tag for each template.
func taggedWith(vars string, templates ...string) string {
	return baseJob + "    vars: {" + vars + "}\n    job: {tags: ['" + strings.Join(templates, "', '") + "']}\n"
}

func TestEverySpellingOfASwitchIsOne(t *testing.T) {
	t.Parallel()
	const tests = `{{if .v}}T{{else}}F{{end}}{{if not .v}}F{{else}}T{{end}}{{if .v | not}}F{{else}}T{{end}}` +
		`{{if and .v true}}T{{else}}F{{end}}{{if or false .v}}T{{else}}F{{end}}{{if or .v false}}T{{else}}F{{end}}` +
		`{{if eq .v true}}T{{else}}F{{end}}{{if ne .v "false"}}T{{else}}F{{end}}` +
		`{{if .m.v}}T{{else}}F{{end}}{{range .l}}{{if .}}T{{else}}F{{end}}{{end}}{{if .copy}}T{{else}}F{{end}}` +
		`{{$v := .v}}{{if $v}}T{{else}}F{{end}}{{if default true .v}}T{{else}}F{{end}}{{if .axis}}T{{else}}F{{end}} {{.v}}`
	for want, words := range map[string]string{"F": "false False FALSE no No off OFF n", "T": "true True yes on Y"} {
		for word := range strings.FieldsSeq(words) {
			spec := taggedWith(fmt.Sprintf(`v: %[1]s, m: {v: %[1]s}, l: [%[1]s], copy: "{{.v}}"`, word), tests)
			f := newFixture(t, strings.Replace(spec, "[cos]", "[cos], axis: ["+word+"]", 1))
			assertSame[any](t, []any{strings.Repeat(want, 14) + " " + word}, f.jobs()["ci-g-cos"]["tags"])
		}
	}
}

func TestAWordThatCouldBeASwitchOrTextIsRefused(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		taggedWith(`v: "false"`, `{{if .v}}x{{end}}`):          `.v is "false", which could mean false, or be text`,
		taggedWith(`v: "no"`, `{{not .v}}`):                    "see matrix/grid.yaml:6:15: vars.v is set here",
		taggedWith(`v: 0`, `{{if .v}}x{{end}}`):                `.v is "0"`,
		taggedWith(`v: off`, `{{with .v}}--swap={{.}}{{end}}`): `for text, test {{if ne .v ""}}`,
		taggedWith(`v: no`, `{{or .v "other"}}`):               `.v is "no"`,
	} {
		newFixture(t, spec).refuses(want)
	}
	clear := taggedWith(`v: "off", zero: 0, f: False`, `{{if ne .v ""}}{{.v}}{{end}} {{with .zero}}{{.}}{{end}} {{or .f "other"}}`)
	assertSame[any](t, []any{"off 0 other"}, newFixture(t, clear).jobs()["ci-g-cos"]["tags"])
}

// tableSpec has twenty rows, each read by two templates of one job.
func tableSpec() string {
	var names, rows []string
	for i := range 20 {
		names = append(names, fmt.Sprintf("r%d", i))
		rows = append(rows, fmt.Sprintf("        r%d: {etcd: e%[1]d, dns: [d%[1]d]}\n", i))
	}
	return "axes: {os: [" + strings.Join(names, ", ") + `]}
grids:
  g:
    use: base
    periodic: {every: 24h}
    job: {cluster: '{{index .versions .os "etcd"}}', tags: ['{{(index .versions .os).etcd}}-{{index .versions .os "dns" 0}}']}
    vars:
      versions:
` + strings.Join(rows, "")
}

func TestATableIsReadByAnAxisAndMergesByCell(t *testing.T) {
	t.Parallel()
	jobs := newFixture(t, tableSpec()+`        unread: {etcd: '{{pin "absent"}}'}
    rules: [{vars: {versions: {r2: {etcd: '{{.versions.r1.etcd}}x'}}}}]`).jobs()
	assertSame[any](t, []any{"e1-d1"}, jobs["ci-g-r1"]["tags"])
	assertSame[any](t, []any{"e1x-d2"}, jobs["ci-g-r2"]["tags"])
}

func TestOneSlipInATableIsOneError(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ from, to, want string }{
		{"etcd: e3", "etdc: e3", `grid.yaml:12:9: versions.r3 has no "etcd"`},
		{"r3: {", "q3: {", `grid.yaml:8:7: versions has no "r3"`},
		{"{etcd: e3, dns: [d3]}", "e3", `grid.yaml:12:9: versions.r3 has no`},
		{"etcd: e3", "etcd: '{{.nope}}'", "grid.yaml:12:20: {{.nope}} is not set"},
		{`.os "etcd"`, `.os "etdc"`, `grid.yaml:6:20: no row of versions has "etdc"`},
		{`.os "etcd"`, `.grid "etcd"`, `versions has no "g"`},
		{`.os "etcd"`, `.os`, "{{index .versions .os}} is a map"},
	} {
		newFixture(t, strings.Replace(tableSpec(), c.from, c.to, 1)).refuses(c.want, "1 error")
	}
}
