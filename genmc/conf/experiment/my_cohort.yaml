# @package _global_
# Figure 5 for your own scans: add study.user_cohort.csv=subjects.csv
studies: [user_cohort]
