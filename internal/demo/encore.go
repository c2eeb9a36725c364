package demo

import "fmt"

// mistakes are ways for a producer to get a payment wrong, with the commonest most often.
var mistakes = []string{
	`{"id":%q,"balance":"25 EUR"}`, `{"id":%q,"balance":"310 EUR"}`, `{"id":%q,"balance":"8 EUR"}`, `{"id":%q,"balance":"99 EUR"}`,
	`{"id":%q,"balance":-5000}`, `{"id":%q,"balance":-750}`,
	`{"id":%q,"balance":15,"currency":"EUR"}`, `{"id":%q,"balance":60,"currency":"CHF"}`,
	`{"id":%q,"balan`,
}

// leaveLetters sends payments of which some are wrong, and repairs none.
func (s *story) leaveLetters() {
	const accounts, oneIn = 120, 3
	s.step("More payments come, and some are wrong. Their letters are yours to deal with.")
	for n := 0; n < 3*accounts && s.err == nil; n++ {
		account := n % accounts
		payment := `{"id":%q,"balance":20}`
		if n/accounts == 1 && account%oneIn == 0 {
			payment = mistakes[account/oneIn%len(mistakes)]
		}
		id := fmt.Sprint("acct-", 100+account)
		s.err = s.produce(s.ctx, id, fmt.Sprintf(payment, id))
	}
	for _, line := range s.query(`SELECT count(*) || ' ' || status FROM cordon_letters WHERE closed_at IS NULL GROUP BY status`) {
		s.say("letters", line)
	}
}
