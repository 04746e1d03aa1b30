package provider

import "testing"

func TestDoubts(t *testing.T) {
	const none, warning, certain = "none", "warning", "certain"
	golang := &Source{Registry: &Registry{Repository: text("docker.io/library/golang")}}
	cos := &Source{GCE: &GCE{Family: text("cos-129")}}
	runtime := &Source{Git: &Git{Series: text(ownRelease)}}
	for _, tc := range []struct {
		source      *Source
		image, want string
	}{
		{nil, "library/golang", warning},
		{nil, "localhost:5000/tool", warning},
		{nil, "golang:alpine", warning},
		{nil, "/linux/id:prod", warning},
		{golang, "golang", warning},
		{golang, "team/go12345", warning},
		{cos, "cos-cloud/cos-129", warning},
		{&Source{SSM: &SSM{Parameter: text("/linux/id")}}, "/linux/id", warning},
		{runtime, "v1.38.0", warning},

		{nil, "gcr.io/team/tool", certain},
		{nil, "projects/cos-cloud/global/images/family/cos-129-lts", certain},
		{cos, "cos-129", certain},
		{runtime, "v1.37", certain},
		{runtime, "main", certain},

		{nil, "library/golang:1.27.3", none},
		{nil, "ubuntu/images/server-20200101", none},
		{nil, "projects/p/global/images/mine-1", none},
		{nil, "resolve:ssm:/linux-latest/id:7", none},
		{golang, "1.27.3", none},
		{runtime, "v1.37.0-rc.1", none},
		{runtime, "1.36.9", none},
	} {
		doubt := tc.source.Doubt(Pinned{Image: tc.image, Release: "1.37"})
		got := none
		if doubt.Certain {
			got = certain
		} else if doubt.Message != "" {
			got = warning
		}
		if got != tc.want {
			t.Errorf("%s: got %s (%s), want %s", tc.image, got, doubt.Message, tc.want)
		}
	}
}
