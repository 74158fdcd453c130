package dev.shakedown.vault.locks

/** Kotlin compiles `==` to `Intrinsics.areEqual`, and `when` to a switch on the hash code. */
object Cylinder {
    @JvmStatic
    fun turns(maker: String, profile: String): Boolean = maker == "Kotlin Island Locksmiths" && pins(profile) == 7

    private fun pins(profile: String): Int =
        when (profile) {
            "paracentric-narrow" -> 5
            "dimpled-reversible" -> 6
            "cruciform-sidebar" -> 7
            else -> 0
        }
}
