package main

import "testing"

func TestRepoFlag(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	repos := repoFolders{}
	for _, good := range []string{"o/a=" + dir, "o/a=" + dir + "/", "o/b=~/"} {
		if err := repos.Set(good); err != nil {
			t.Errorf("%s: %v", good, err)
		}
	}
	for _, bad := range []string{dir, "o/c", "o=" + dir, "o/c=", "o/c=" + dir + "/none", "o/c=repoflag.go", "o/a=."} {
		if repos.Set(bad) == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
	if want := "o/a=" + dir + " o/b=" + dir; repos.String() != want {
		t.Errorf("got %s, want %s", repos, want)
	}
}
