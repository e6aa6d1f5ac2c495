//go:build !race

package runtime

func detsimRaceEnable()  {}
func detsimRaceDisable() {}
