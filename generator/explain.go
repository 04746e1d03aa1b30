package generator

import (
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// Explanation says where each field of a job comes from.
type Explanation struct {
	Fields []Field `json:"fields"`
}

// Field is a value, and the line that set it.
type Field struct {
	Path  string `json:"path"`
	Value string `json:"value"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	// Via lists the vars and pins that templating put into the value.
	Via []Origin `json:"via,omitempty"`
}

// Origin is a var or a pin, and the line that set it.
type Origin struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Explain gives each field of a job, then each part of its kubetest2 block, since a script shows those as one value.
func (p *Project) Explain(name string) (Explanation, error) {
	j, err := p.find(name)
	if err != nil {
		return Explanation{}, err
	}
	var e Explanation
	j.Body.Leaves("", e.add)
	if c := j.Command; c != nil && c.IsScript() {
		if len(c.Setup) > 0 {
			tree.NewList(c.Pos, c.Setup...).Leaves("kubetest2.setup", e.add)
		}
		e.add("kubetest2.deployer", c.Deployer)
		e.addFlags("kubetest2.flags.", c.Flags)
		if c.Tester != nil {
			e.add("kubetest2.tester", c.Tester)
		}
		e.addFlags("kubetest2.testerFlags.", c.TesterFlags)
		e.addFlags("kubetest2.", []job.Flag{{Name: "testerArgs", Values: c.TesterArgs}})
	}
	return e, nil
}

func (e *Explanation) addFlags(prefix string, flags []job.Flag) {
	for _, flag := range flags {
		for _, value := range flag.Values {
			e.add(prefix+flag.Name, value.Node)
		}
	}
}

func (e *Explanation) add(path string, leaf *tree.Node) {
	field := Field{Path: path, Value: leaf.Text, File: leaf.Pos.File, Line: int(leaf.Pos.Line)}
	if leaf.Kind != tree.Scalar {
		field.Value = map[tree.Kind]string{tree.Null: "null", tree.Map: "{}", tree.List: "[]"}[leaf.Kind]
	}
	for _, origin := range leaf.Via {
		field.Via = append(field.Via, Origin{origin.Name, origin.Pos.File, int(origin.Pos.Line)})
	}
	e.Fields = append(e.Fields, field)
}
