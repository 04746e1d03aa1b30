package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// repoFolders maps ORG/NAME to the absolute path of a checkout.
type repoFolders map[string]string

// repoFlag adds --repo ORG/NAME=DIR, which repeats. The map is filled when the flags are parsed.
func repoFlag(cmd *cobra.Command, usage string) map[string]string {
	repos := repoFolders{}
	cmd.Flags().Var(repos, "repo", usage)
	return repos
}

func (r repoFolders) Type() string { return "ORG/NAME=DIR" }

func (r repoFolders) String() string {
	var pairs []string
	for _, repo := range slices.Sorted(maps.Keys(r)) {
		pairs = append(pairs, repo+"="+r[repo])
	}
	return strings.Join(pairs, " ")
}

func (r repoFolders) Set(value string) error {
	repo, dir, _ := strings.Cut(value, "=")
	org, name, _ := strings.Cut(repo, "/")
	if org == "" || name == "" || dir == "" {
		return errors.New("write ORG/NAME=DIR, such as kubernetes/test-infra=../test-infra")
	}
	dir, err := absolutePath(dir)
	if err != nil {
		return err
	}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	case r[repo] != "" && r[repo] != dir:
		return fmt.Errorf("%s is already given as %s", repo, r[repo])
	}
	r[repo] = dir
	return nil
}

// absolutePath also expands ~/, which a shell leaves alone in the middle of a word.
func absolutePath(path string) (string, error) {
	rest, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return filepath.Abs(path)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
