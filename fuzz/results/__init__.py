"""What the fuzzer keeps: findings, reports and the corpus."""
