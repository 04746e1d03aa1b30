package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"text/template"
)

//go:embed assets
var assets embed.FS

// The folders of assets, one for each kind of page. Every page also has those of common/.
const (
	gridAssets   = "grid"
	runAssets    = "run"
	trialsAssets = "trials"
)

// An origin heads every page.
type origin struct {
	Source  string `json:"source"`
	Written int64  `json:"written"`
}

// render makes one HTML file that fetches nothing. Its scripts share one scope, and read data as `report`.
func render[Data pageData | runPage | trialsPage](folder string, data Data) ([]byte, error) {
	// Marshal writes < > and & as escapes, so nothing in the data can end its element. It is the only part that is not ours.
	encoded, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	style := joinAssets("uplot/*.css", "common/*.css", folder+"/*.css")
	script := "/*! uPlot\n" + joinAssets("uplot/LICENSE") + "*/\n" + joinAssets("uplot/*.js") +
		"(() => {\n'use strict';\n" + joinAssets("common/*.js", folder+"/*.js") + "start();\n})();\n"
	policy := fmt.Sprintf("default-src 'none'; img-src data:; base-uri 'none'; style-src %s; script-src %s",
		hashSource(style), hashSource(script))

	var page bytes.Buffer
	err = template.Must(template.New("page").Parse(joinAssets("page.html"))).Execute(&page,
		struct{ Policy, Style, Data, Script string }{policy, style, string(encoded), script})
	return page.Bytes(), err
}

// joinAssets gives line ends as a browser will see them, or a checkout with CRLF would spoil the policy's hashes.
func joinAssets(patterns ...string) string {
	var joined strings.Builder
	for _, pattern := range patterns {
		// The patterns are constants, and the files are built in.
		names, _ := fs.Glob(assets, "assets/"+pattern)
		for _, name := range names {
			content, _ := assets.ReadFile(name)
			joined.WriteString(strings.ReplaceAll(string(content), "\r\n", "\n") + "\n")
		}
	}
	return joined.String()
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
