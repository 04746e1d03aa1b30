package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain is the program when it is called by the program's name, as git bisect must call it.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "prowgrid" {
		main()
	}
	os.Exit(m.Run())
}

func TestGitBisectFindsAPlantedCommit(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/trials", Setup: func(env *testscript.Env) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		return os.Symlink(self, filepath.Join(env.WorkDir, "bin", "prowgrid"))
	}})
}
