package result

import (
	"strings"
	"testing"
)

func TestBusy(t *testing.T) {
	foreign := func(cores float64) []Figure { return []Figure{Measured(ForeignCPUFigure, "cores", Neither, cores)} }
	heavyServer := []Figure{Measured("apiserver_cpu_cores", "cores", Higher, 1.4)}
	for name, c := range map[string]struct {
		machine *Machine
		figures []Figure
		says    string
	}{
		"nothing recorded":               {nil, nil, ""},
		"others fill a small machine":    {&Machine{Cores: 2, CPUPressure: new(0.9)}, foreign(1.5), "other programs used 1.5 cores"},
		"the kernel tells no pressure":   {&Machine{Cores: 2}, foreign(1.5), "other programs"},
		"the run's own load fills it":    {&Machine{Cores: 2, CPUPressure: new(0.98)}, foreign(0.05), ""},
		"neighbours on a large machine":  {&Machine{Cores: 64, CPUPressure: new(0.02)}, foreign(30), ""},
		"a few of many cores":            {&Machine{Cores: 64, CPUPressure: new(0.6)}, foreign(3), ""},
		"the hypervisor":                 {&Machine{Cores: 2, Steal: new(0.3)}, foreign(0), "kept 30%"},
		"stored earlier, quiet":          {&Machine{CPUPressure: new(0.1)}, nil, ""},
		"stored earlier, pressed":        {&Machine{CPUPressure: new(0.9)}, nil, "CPU pressure was 90%"},
		"stored earlier, by its own use": {&Machine{CPUPressure: new(0.9)}, heavyServer, ""},
		"stored earlier, out of memory":  {&Machine{MemoryPressure: new(0.4)}, nil, "memory pressure"},
	} {
		run := Result{Machine: c.machine, Figures: c.figures}
		if got := run.Busy(); (got == "") != (c.says == "") || !strings.Contains(got, c.says) {
			t.Errorf("%s: got %q, want %q", name, got, c.says)
		}
	}
}
