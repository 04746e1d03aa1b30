package pinedit

import "testing"

func TestFamilyFollowsEachPinsArchitecture(t *testing.T) {
	for _, tc := range [][3]string{
		{"cos-129-lts", "cos-133-lts", "cos-133-lts"},
		{"cos-arm64-129-lts", "cos-133-lts", "cos-arm64-133-lts"},
		{"cos-129-lts", "cos-arm64-133-lts", "cos-133-lts"},
		{"cos-arm64-129-lts", "cos-beta", "cos-arm64-beta"},
		{"pipeline-1-34-arm64", "pipeline-1-35-amd64", "pipeline-1-35-arm64"},
		{"pipeline-1-34-amd64", "pipeline-1-35", "pipeline-1-35-amd64"},
		{"ubuntu-2204-lts", "ubuntu-2404-lts-amd64", "ubuntu-2404-lts-amd64"},
		{"al2023-*-6.1-arm64", "al2023-*-6.12-x86_64", "al2023-*-6.12-arm64"},
		{"/u/24.04/current/arm64/id", "/u/26.04/current/amd64/id", "/u/26.04/current/arm64/id"},
	} {
		if got := familyFor(tc[0], tc[1]); got != tc[2] {
			t.Errorf("from %s towards %s: got %s, want %s", tc[0], tc[1], got, tc[2])
		}
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"gce/cos/amd64": true, "gce/cos": true, "gce/": true, "*/*/amd64": true, "*": true, "gce/c?s": true,
		"gce/co": false, "cos": false, "gce/cos/amd64/more": false, "": false,
	} {
		if matches(pattern, "gce/cos/amd64") != want {
			t.Errorf("%q: want %v", pattern, want)
		}
	}
}
