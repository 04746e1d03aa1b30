package compare

import (
	"encoding/csv"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// CSV has a row for each run and figure.
func (o *Outcome) CSV() string {
	return CSV([]string{"A", "B"}, [][]Measurement{o.A.runs, o.B.runs})
}

// CSV has a row for each run and figure of the named sides. A figure that was not measured has an empty value.
func CSV(names []string, sides [][]Measurement) string {
	rows := [][]string{{"side", "run", "passed", "figure", "value", "unit"}}
	for i, runs := range sides {
		for _, run := range runs {
			for _, figure := range run.Figures {
				value := ""
				if figure.Value != nil {
					value = strconv.FormatFloat(*figure.Value, 'f', -1, 64)
				}
				row := []string{names[i], run.dir, strconv.FormatBool(run.Passed), figure.Name, value, figure.Unit}
				rows = append(rows, lists.Map(row, spreadsheetText))
			}
		}
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(rows) // A Builder does not fail.
	return out.String()
}

// spreadsheetText keeps a spreadsheet from running text as a formula.
func spreadsheetText(text string) string {
	text = plaintext.Blanked(text)
	if _, err := strconv.ParseFloat(text, 64); err != nil && strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}
