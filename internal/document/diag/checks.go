package diag

// The checks of the stages that make jobs. None can be waived: without them there is no job to write.
const (
	CheckYAML     = "yaml"
	CheckSpec     = "spec"
	CheckSelector = "selector"
	CheckMerge    = "merge"
	CheckTemplate = "template"
	CheckCommand  = "command"
	CheckSchedule = "schedule"
	CheckPin      = "pin"
	CheckLock     = "lock"
	CheckLimit    = "limit"
	CheckOutput   = "output"
	CheckProw     = "prow"
	CheckBudget   = "budget"
	CheckFrozen   = "frozen"
)

// Unwaivable lists the checks above.
var Unwaivable = []string{
	CheckYAML, CheckSpec, CheckSelector, CheckMerge, CheckTemplate, CheckCommand, CheckSchedule,
	CheckPin, CheckLock, CheckLimit, CheckOutput, CheckProw, CheckBudget, CheckFrozen,
}
