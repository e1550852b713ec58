"""Each demonstration's title, and the lesson of one run of it."""

from nofluke.show.wording.lookup import Words

WORDS: Words = {
    "large_numbers_title": "The law of large numbers",
    "large_numbers": "The mean settles on the true {truth:.4g}: its typical error falls from "
    "{first:.2g} after one draw to {last:.2g} after {n:,}.",
    "central_limit_title": "The central limit theorem",
    "central_limit": "Means become normal as n grows: at n = {n:,}, the tails hold {low:.1%} and "
    "{high:.1%}, where a normal curve's hold {tail:.1%}.",
    "variance_title": "Why the variance divides by n − 1",
    "variance": "In samples of {n:,}, dividing by n gives {biased:.3g} on average and dividing by "
    "n − 1 gives {unbiased:.3g}. The true variance is {truth:.3g}.",
    "coverage_title": "What {percent:g}% coverage means",
    "coverage": "{held:.1%} of the t intervals from {n:,} values held the true mean. "
    "Of the first {shown}, {missed} missed, and none could tell that it had.",
    "errors_title": "Type I and type II errors",
    "errors": "With {n:,} values, a t test raised a false alarm in {alarms:.1%} of studies with no "
    "effect, and missed an effect of {effect:g} sd in {misses:.1%}.",
    "p_hacking_title": "P-hacking",
    "p_hacking": "With no effect at all, the best of {tries} tries was significant in {hacked:.1%} "
    "of studies. Adjust for every try, not only the one reported.",
}
