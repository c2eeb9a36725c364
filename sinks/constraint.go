package sinks

import "slices"

// A Constraint is a UNIQUE or a foreign key.
type Constraint struct {
	Name    string
	Columns []int
	// Parent is the SQLName of the table that a foreign key refers to, and ParentColumns are the names there.
	Parent        string
	ParentColumns []string
	// Plain is set if comparing the columns with =, or else Terms, tells whether it holds.
	Plain bool
	// Unvalidated is set for a foreign key that stored rows may break.
	Unvalidated bool
	// Terms are set for a UNIQUE under which only the database can tell equal rows. They are SQL over
	// the bare names of Columns, as is Where, which says what rows it covers. Equals has each one's operator.
	Terms, Equals []string
	Where         string
}

// Refers reports whether a column is part of a foreign key.
func (t *Table) Refers(column int) bool {
	return slices.ContainsFunc(t.Constraints, func(c Constraint) bool { return c.Parent != "" && slices.Contains(c.Columns, column) })
}

// Checked reports whether a CHECK constraint or a prerequisite looks at a column.
func (t *Table) Checked(column int) bool {
	looks := func(check Check) bool { return slices.Contains(check.Columns, column) }
	return slices.ContainsFunc(t.Checks, looks) || slices.ContainsFunc(t.Prerequisites, looks)
}

// A Check is a CHECK constraint.
type Check struct {
	Name string
	// Expr is SQL over the bare names of Columns.
	Expr    string
	Columns []int
}
