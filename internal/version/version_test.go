package version

import (
	"runtime/debug"
	"testing"
)

func TestTheCommitStandsInForAVersion(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123"}
	for want, info := range map[string]debug.BuildInfo{
		"v1.2.3":             {Main: debug.Module{Version: "v1.2.3"}, Settings: []debug.BuildSetting{commit}},
		"0123456789ab":       {Main: debug.Module{Version: "(devel)"}, Settings: []debug.BuildSetting{commit}},
		"0123456789ab+dirty": {Settings: []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "true"}}},
		"devel":              {Main: debug.Module{Version: "(devel)"}},
	} {
		if got := recorded(&info); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
