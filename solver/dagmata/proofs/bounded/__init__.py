"""Whether weights can make a bounded language a distribution that meets side constraints."""
