package clusterflags

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

func TestForwardKeepsEveryValueAndMovesFiles(t *testing.T) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.String("host", "", "")
	flags := Add(set)
	err := set.Parse([]string{
		"--host=elsewhere", "--runtime", "crio", "--kubelet-config=k.yaml", "--watch-cache=false",
		`--kubelet-setting=featureGates={A: true, B: "x,y"}`, "--kubelet-setting=maxPods=5", "--load-image=a.tar",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"--runtime=crio", "--kubelet-config=/far/k.yaml", `--kubelet-setting=featureGates={A: true, B: "x,y"}`,
		"--kubelet-setting=maxPods=5", "--watch-cache=false", "--load-image=/far/a.tar",
	}
	if diff := cmp.Diff(want, flags.Forward(func(file string) string { return "/far/" + file })); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"k.yaml", "a.tar"}, flags.Files()); diff != "" {
		t.Error(diff)
	}
}
