"""Whether weights can make a language, bounded or whole, a distribution."""
