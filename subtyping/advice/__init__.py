"""Why a call selects no method, the likeliest cause first, and what to do about it."""
