package artifacts

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
)

// In the shapes that Ginkgo, pytest and Surefire write.
const foreignJUnit = `<testsuites><testsuite name="outer" time="1,234.5"><testsuite name="inner">
	<testcase name="passés"><system-out>not a message</system-out></testcase>
	<testcase name="skipped"><skipped message="no"/></testcase>
	<testcase name="fails"><failure message="boom"><![CDATA[boom
at <line> 3]]></failure><system-err>noise</system-err></testcase>
	<testcase name="errs"><error message="panic">stack</error></testcase>
</testsuite></testsuite></testsuites>`

func TestJUnitAsOtherToolsWriteIt(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	utf16, err := encoder.String(`<?xml version="1.0" encoding="UTF-16"?>` + foreignJUnit)
	must(t, err)
	id := func(name string) CaseID { return CaseID{Suite: "inner", Name: name} }
	want := []testCase{
		{id: id("passés")},
		{id: id("skipped"), skipped: true, skipReason: "no"},
		{id: id("fails"), failed: true, message: "boom\nat <line> 3"},
		{id: id("errs"), failed: true, message: "panic\nstack"},
	}
	for form, content := range map[string]string{
		"plain":   foreignJUnit,
		"BOM":     "\ufeff" + foreignJUnit,
		"utf8":    `<?xml version="1.0" encoding="utf8"?>` + foreignJUnit,
		"UTF-16":  utf16,
		"Latin-1": `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(foreignJUnit, "é", "\xe9"),
	} {
		var got []testCase
		_, err := readJUnit(strings.NewReader(content), func(c testCase) { got = append(got, c) })
		must(t, err)
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(testCase{})); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

func TestWhatIsNotXMLIsRefusedWithItsCause(t *testing.T) {
	const first = `<testsuite><testcase name="a"/>` + "\n"
	for content, want := range map[string]string{
		first + "<testcase>\x1b[31m</testcase></testsuite>":    "line 2: illegal character code U+001B",
		first + "<testcase>&#27;</testcase></testsuite>":       "line 2: illegal character code U+001B",
		first + "<testcase>caf\xe9</testcase></testsuite>":     "line 2: invalid UTF-8",
		`<?xml version="1.0" encoding="klingon"?><testsuite/>`: `charset "klingon"`,
	} {
		cases := 0
		_, err := readJUnit(strings.NewReader(content), func(testCase) { cases++ })
		if err == nil || !strings.Contains(err.Error(), want) || (cases == 1) != strings.HasPrefix(content, first) {
			t.Errorf("%q: %d cases and %v, want %q", content, cases, err, want)
		}
	}
}

func TestACutFileIsNeverTakenForAWholeOne(t *testing.T) {
	for end := range len(foreignJUnit) {
		if _, err := readJUnit(strings.NewReader(foreignJUnit[:end]), func(testCase) {}); err == nil {
			t.Fatalf("no error for %q", foreignJUnit[:end])
		}
	}
}

func FuzzJUnit(f *testing.F) {
	f.Add(foreignJUnit)
	f.Add("<?xml version='1.0' encoding='latin1'?><testsuite><testcase name='&#x1b;\x1b[1m\xe9'><error>&#1;</error></testcase></testsuite>")
	f.Add(`<testsuite><testcase name="` + strings.Repeat("é", maxName) + `"><failure>` +
		strings.Repeat("é", maxMessage) + `</failure></testcase></testsuite>`)
	f.Add(`<testsuite><testcase><testcase/><property name="a" value="1e999"/></testcase><failure>x</failure></testsuite>`)
	f.Fuzz(func(t *testing.T, content string) {
		_, _ = readJUnit(strings.NewReader(content), func(c testCase) {
			if len(c.id.Name) > maxName || len(c.message) > maxMessage || !utf8.ValidString(c.id.Name+c.message) ||
				(c.message != "" && !c.failed && !c.retried) {
				t.Errorf("got %+v", c)
			}
		})
	})
}

func FuzzPins(f *testing.F) {
	f.Add(`--images=a --images='b' X_IMAGE="$X" Name=name,Values=c /aws/service/d`)
	f.Fuzz(func(t *testing.T, script string) {
		pins := Pins{}
		pins.addContainer(corev1.Container{Args: []string{script}})
		for name, value := range pins {
			if len(value) > maxName || strings.HasPrefix(value, "$") {
				t.Errorf("%s is %q", name, value)
			}
		}
	})
}
