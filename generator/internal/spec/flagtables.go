package spec

import "github.com/prowgrid/prowgrid/generator/internal/shape"

// FlagTables describe the programs that command lines are checked against.
type FlagTables struct {
	Deployers shape.Ordered[FlagTable] `json:"deployers" doc:"Tables by the deployer's name."`
	Testers   shape.Ordered[FlagTable] `json:"testers" doc:"Tables by the tester's name."`
}

// FlagTable is what one deployer or tester accepts.
type FlagTable struct {
	Flags    shape.Ordered[Text] `json:"flags" doc:"Each flag's type: string, bool, int, float, duration, list (accumulates, split at commas) or array (accumulates)."`
	Required []Text              `json:"required" doc:"Flags that must be given."`
}
