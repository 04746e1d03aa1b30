package spec

import (
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// FlagTables describe the programs that command lines are checked against.
type FlagTables struct {
	Deployers shape.Ordered[FlagTable] `json:"deployers" doc:"Tables by the deployer's name. Each has kubetest2's own flags already."`
	Testers   shape.Ordered[FlagTable] `json:"testers" doc:"Tables by the tester's name."`
}

// FlagTable is what one deployer or tester accepts.
type FlagTable struct {
	Flags    shape.Ordered[Text]   `json:"flags" doc:"Each flag's type: string, regex, bool, int, float, duration, list (accumulates, split at commas) or array (accumulates)."`
	Values   shape.Ordered[[]Text] `json:"values" doc:"The only values that a flag takes."`
	Defaults shape.Ordered[Text]   `json:"defaults" doc:"Defaults that rules depend on, and that of a tester's timeout."`
	Required []Text                `json:"required" doc:"Flags that must be given."`
	OneOf    [][]Text              `json:"oneOf" doc:"Groups of flags, of which exactly one must be given."`
	Expands  []Text                `json:"expands" doc:"Flags in whose values the program expands $NAME itself."`
	Rules    []FlagRule            `json:"rules" doc:"What some flags mean for others."`
}

// FlagRule says what follows from the values of some flags.
type FlagRule struct {
	Pos     diag.Pos
	When    shape.Ordered[shape.OneOrMore[Text]] `json:"when" doc:"The rule holds if each of these flags has one of its values. \"*\" is any value but an empty one or false."`
	Unless  shape.Ordered[shape.OneOrMore[Text]] `json:"unless" doc:"The rule does not hold if any of these flags has one of its values."`
	Needs   []Text                               `json:"needs" doc:"Flags that must then be given."`
	Ignores []Text                               `json:"ignores" doc:"Flags that then reach nothing."`
}
