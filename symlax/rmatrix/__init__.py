"""Classical r-matrices: {L₁(λ), L₂(μ)} = [r₁₂(λ, μ), L₁(λ)] − [r₂₁(μ, λ), L₂(μ)]."""
