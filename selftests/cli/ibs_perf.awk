# SPDX-License-Identifier: GPL-2.0
#
# Reads the output of `perf report -D`, then our CSV of the same samples of one kind. Wherever we
# give a value, perf must give the same; the reverse does not hold, as perf prints stale fields.

function names(list,    pairs, pair, i) {
	split(list, pairs, " ")
	for (i in pairs) {
		split(pairs[i], pair, "=")
		column[pair[1]] = pair[2]
	}
}

BEGIN {
	names("MaxCnt=max_count L3MissOnly=l3_miss_only L2Miss=l2_miss")
	if (kind == "op") {
		names("CntCtl=counts_ops CurCnt=current_count IbsOpRip:=rip IbsBrTarget:=target")
		names("CompToRetCtr=completion_to_retire TagToRetCtr=tag_to_retire OpReturn=return")
		names("OpBrnTaken=taken OpBrnMisp=mispredicted BrnRet=branch RipInvalid=rip_invalid")
		names("BrnFuse=fused Microcode=microcode CacheHitSt=line_state RmtNode=remote")
		names("DataSrc=data_source_code LdOp=load StOp=store DcMiss=l1_miss DcMisAcc=misaligned")
		names("DcL1TlbMiss=l1_tlb_miss DcL2TlbMiss=l2_tlb_miss DcL1TlbHit2M=l1_tlb_hit_2m")
		names("DcL1TlbHit1G=l1_tlb_hit_1g DcL2TlbHit2M=l2_tlb_hit_2m DcL2TlbHit1G=l2_tlb_hit_1g")
		names("DcWcMemAcc=write_combining DcUcMemAcc=uncached DcLockedOp=locked")
		names("DcMissNoMabAlloc=miss_buffer_hit DcLinAddrValid=linear_valid SwPf=software_prefetch")
		names("DcPhyAddrValid=physical_valid OpMemWidth=width OpDcMissOpenMemReqs=open_requests")
		names("DcMissLat=miss_latency TlbRefillLat=tlb_refill_latency")
		names("IbsDCLinAd:=linear_address IbsDCPhysAd:=physical_address")
	} else {
		names("Cnt=current_count Lat=latency Comp=completed IcMiss=l1_miss RandEn=randomized")
		names("PhyAddrValid=physical_valid L1TlbPgSz=page_size L1TlbMiss=l1_tlb_miss")
		names("L2TlbMiss=l2_tlb_miss FetchOcMiss=op_cache_miss FetchL3Miss=l3_miss")
		names("IbsFetchLinAd:=linear_address IbsFetchPhysAd:=physical_address")
		names("IbsItlbRefillLat=tlb_refill_latency")
	}
	split("false 0 true 1 modified 0 owned 1 4KB 4096 16KB 16384 2MB 2097152 1GB 1073741824", words, " ")
	for (i = 1; i in words; i += 2)
		number[words[i]] = words[i + 1]
}

function plain(value) {
	sub(/=.*/, "", value)
	sub(/^(0x)?0*/, "", value)
	value = value == "" ? 0 : value
	return (value in number ? number[value] : value) ""
}

NR == FNR {
	if ($1 ~ /^ibs_(op|fetch)_ctl:$/)
		samples += wanted = $1 == "ibs_" kind "_ctl:"
	if (wanted && $1 ~ /^(ibs_|ic_ibs|Ibs)/)
		for (i = 1; i < NF; i++)
			if ($i in column)
				theirs[samples, column[$i]] = plain($(i + 1))
	next
}

FNR == 1 {
	for (i = split($0, heading, ","); i; i--)
		at[heading[i]] = i
	next
}

{
	split($0, ours, ",")
	for (label in column) {
		name = column[label]
		# perf has no name for a source above 12, and then prints no number either.
		if (ours[at[name]] == "" || (name == "data_source_code" && ours[at[name]] > 12))
			continue
		columns += !compared[name]++
		if (plain(ours[at[name]]) != theirs[FNR - 1, name])
			print "sample", FNR - 1, name, "is", ours[at[name]], "but perf says", theirs[FNR - 1, name]
	}
}

END {
	print (samples == FNR - 1 ? samples : "a different number of"), "samples,", columns + 0, "columns"
}
