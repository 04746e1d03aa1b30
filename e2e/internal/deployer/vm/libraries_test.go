//go:build linux

package vm

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestALibraryThatLacksOneOfItsOwnIsLacking(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("no C compiler to link a program with")
	}
	t.Chdir(t.TempDir())
	output, err := exec.Command("sh", "-ec", `
echo 'int inner(void) { return 0; }' | cc -shared -fPIC -o libinner.so -xc -
echo 'int inner(void); int outer(void) { return inner(); }' | cc -shared -fPIC -o libouter.so -xc - -L. -linner
echo 'int outer(void); int main(void) { return outer(); }' | cc -o program -xc - -L. -louter -Wl,-rpath="$PWD"`).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	libraries, err := checkProgram("program", runtime.GOARCH)
	must(t, err)
	lacking := func() (names []string) {
		for _, l := range libraries {
			answer, err := exec.Command("sh", "-c", librariesScript, "sh", l.loader, l.searchPath, l.name, l.version).Output()
			must(t, err)
			if strings.TrimSpace(string(answer)) == "lacks" {
				names = append(names, l.String())
			}
		}
		return names
	}
	if names := lacking(); len(names) > 0 {
		t.Errorf("with every library there, it lacks %v", names)
	}
	must(t, os.Remove("libinner.so"))
	if names := lacking(); len(names) != 1 || names[0] != "libouter.so" {
		t.Errorf("without libinner.so, it lacks %v", names)
	}
}
