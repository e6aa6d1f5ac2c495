//go:build race

package runtime

func detsimRaceEnable()  { RaceEnable() }
func detsimRaceDisable() { RaceDisable() }
