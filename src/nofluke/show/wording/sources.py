"""Where each method was published. A `Method` names its sources by these keys.

One entry a line, in alphabetical order.
"""

SOURCES: dict[str, str] = {
    "bartlett1937": "Bartlett (1937), Proceedings of the Royal Society A 160, 268-282",
    "fisher1935": "Fisher (1935), The Design of Experiments",
    "student1908": "Student (1908), Biometrika 6, 1-25",
    "tango1998": "Tango (1998), Statistics in Medicine 17, 891-908",
    "welch1947": "Welch (1947), Biometrika 34, 28-35",
    "wilcoxon1945": "Wilcoxon (1945), Biometrics Bulletin 1, 80-83",
    "wilson1927": "Wilson (1927), Journal of the American Statistical Association 22, 209-212",
}
