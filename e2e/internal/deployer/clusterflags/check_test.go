package clusterflags

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestSettingsAreRefusedPastTheSizeLimit(t *testing.T) {
	write := func(text string) string {
		file := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return file
	}
	// Few enough aliases for the YAML library to allow them.
	repeated := "{a: &a " + strings.Repeat("x", 1<<16) + ", b: [" + strings.Repeat("*a,", 20) + "]}"
	for name, c := range map[string]struct {
		flag    string
		refused bool
	}{
		"a small alias":        {"--kubelet-config=" + write("{a: &a x, b: *a}"), false},
		"an empty file":        {"--kubelet-config=" + write(""), false},
		"a long file":          {"--kubelet-config=" + write("a: "+strings.Repeat("x", 1<<20)), true},
		"aliases in a file":    {"--scheduler-config=" + write(repeated), true},
		"aliases in a setting": {"--kubelet-setting=featureGates=" + repeated, true},
	} {
		t.Run(name, func(t *testing.T) {
			set := pflag.NewFlagSet("", pflag.ContinueOnError)
			flags := Add(set)
			if err := set.Parse([]string{c.flag}); err != nil {
				t.Fatal(err)
			}
			_, err := flags.Check()
			if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "over 1 MiB") {
				t.Errorf("refused must be %t, and for its size; got %.200v", c.refused, err)
			}
		})
	}
}

func TestAConfigThatWasPastedBadlyIsRefusedByItsCause(t *testing.T) {
	file := filepath.Join(t.TempDir(), "kubelet.yaml")
	if err := os.WriteFile(file, []byte("featureGates:\n\tNodeSwap: true\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := readConfig(file, "KubeletConfiguration")
	if err == nil || !strings.Contains(err.Error(), "kubelet.yaml:2:1: the line is indented with a tab") {
		t.Errorf("got %v", err)
	}
}
