package diag

// Waive records that the waiver written at pos has kept a problem from being added.
func (l *List) Waive(pos Pos) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waived == nil {
		l.waived = map[Pos]bool{}
	}
	l.waived[pos] = true
}

// WasWaived reports whether Waive has been called for pos.
func (l *List) WasWaived(pos Pos) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waived[pos]
}
